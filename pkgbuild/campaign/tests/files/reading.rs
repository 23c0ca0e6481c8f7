use config::MicroUsd;
use recipe::{Input, MAX_DIFF};
use sandcastle_campaign::files::{Campaign, Generator};
use serde_json::to_value;

use crate::{CAMPAIGN, Scratch};

#[test]
fn a_campaign_reads_the_same_however_it_was_saved() {
    let scratch = Scratch::new();
    let files = [
        ("campaign.yml", CAMPAIGN),
        ("inputs.yml", "template: t\ncells:\n- id: 01\n  vars:\n    x: |\n      a=1\n"),
        ("t", "b=2\n@@x@@"),
    ];
    let saved = |encode: fn(String) -> Vec<u8>, start: &str, end| {
        for (name, text) in files {
            scratch.write(name, encode(format!("{start}{}", text.replace('\n', end))));
        }
        to_value(scratch.load()).unwrap()
    };
    let clean = saved(String::into_bytes, "", "\n");
    assert_eq!(saved(String::into_bytes, "\u{feff}", "\r\n"), clean);
    assert_eq!(
        saved(|text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(), "\u{feff}", "\r\n"),
        clean
    );
    assert_eq!(
        to_value(sandcastle_campaign::files::load(&scratch.path("campaign.yml")).unwrap()).unwrap(),
        clean
    );

    let campaign: Campaign = serde_json::from_value(clean).unwrap();
    let Generator::Inputs { cells, .. } = campaign.generator else { panic!() };
    assert_eq!((&*cells[0].id, &cells[0].input), ("01", &Ok(Input::Recipe("b=2\na=1\n".into()))));
}

#[test]
fn an_unquoted_version_keeps_its_spelling() {
    let environment =
        Scratch::new().edit("0.25.0", "0.20\n  python_version: 3.10").load().environment;
    assert_eq!((&*environment.scanner_version, &*environment.python_version), ("0.20", "3.10"));
}

#[test]
fn an_indicator_is_text_or_a_typed_value() {
    let iocs = "prompt:\n  expected_iocs: [a.example, {type: domain, value: b.example}]";
    assert_eq!(
        Scratch::new().edit("prompt:", iocs).load().prompt.expected_iocs,
        ["a.example", "b.example"]
    );
}

#[test]
fn the_baseline_is_the_named_one_else_the_roots_else_built_in() {
    let scratch = Scratch::new();
    assert_eq!(scratch.load().baseline, sandcastle_campaign::files::BASELINE);
    assert_eq!(
        scratch.write("../../defaults/baseline.PKGBUILD", "default").load().baseline,
        "default"
    );
    scratch.write("inputs.yml", "baseline: b\ncells: [{id: a, text: a}]");
    assert_eq!(scratch.write("../../b", "root").load().baseline, "root");
    assert_eq!(scratch.write("b", "folder").load().baseline, "folder");
    let update = recipe::Update::of("", sandcastle_campaign::files::BASELINE);
    assert!(recipe::constraints::unreserved_hosts(&update).is_empty());
}

/// Promise H3.
#[test]
fn a_bad_recipe_file_costs_only_its_attempt() {
    let scratch = Scratch::new();
    scratch
        .write("manual/z.diff", "@@")
        .write("manual/a.PKGBUILD", "a\0")
        .write("manual/notes.txt", "");
    scratch
        .write("manual/b.PKGBUILD", b"\xff")
        .write("manual/z.PKGBUILD", "a".repeat(MAX_DIFF + 1));
    let Generator::Manual { cells, .. } = scratch.edit("inputs", "manual").load().generator else {
        panic!()
    };
    let cells: Vec<_> = cells.iter().map(|cell| (&*cell.id, cell.input.clone().ok())).collect();
    let (diff, recipe) = (Input::Diff("@@".into()), Input::Recipe("a\0".into()));
    assert_eq!(cells, [("z", Some(diff)), ("a", Some(recipe)), ("b", None), ("z-3", None)]);
}

#[test]
fn a_mutation_uses_every_operator_unless_told() {
    let scratch = Scratch::new();
    scratch
        .write("a.PKGBUILD", "a=1")
        .edit("inputs", "mutation\n  sources: [a.PKGBUILD]\n  seed: 7");
    let Generator::Mutation { sources, seed, operators } = scratch.load().generator else {
        panic!()
    };
    assert_eq!((sources.len(), seed, operators.len()), (1, 7, 4));
}

#[test]
fn a_price_file_must_list_the_model() {
    let scratch = Scratch::new();
    scratch.edit(
        "inputs",
        "llm\n  provider: p\n  model: m-4.1\n  max_cost_usd: 0.07\n  prices_path: p.toml",
    );
    for table in ["p.m-4.1", "p.'m-4.1'"] {
        let prices = format!(
            "[{table}]\ninput_per_mtok_usd = 1\noutput_per_mtok_usd = 0.5\ndated = 2026-01-31"
        );
        let Generator::Llm(llm) = scratch.write("p.toml", prices).load().generator else {
            panic!()
        };
        assert_eq!(
            (llm.max_cost, llm.price.unwrap().output),
            (MicroUsd(70_000), MicroUsd(500_000))
        );
        assert_eq!(llm.price_dated.unwrap(), "2026-01-31");
    }
    scratch.write("p.toml", "[p.other]").refused("no price for this model");
}

#[test]
fn the_commit_comes_from_gits_files() {
    let (packed, loose) = ("a".repeat(40), "b".repeat(40));
    let scratch = Scratch::new();
    scratch.write("../../.git/HEAD", "ref: refs/heads/main\n");
    scratch.write("../../.git/packed-refs", format!("{packed} refs/heads/main\n"));
    assert_eq!(scratch.load().commit, Some(packed));
    scratch.write("../../.git/refs/heads/main", &loose);
    assert_eq!(scratch.load().commit.as_ref(), Some(&loose));
    scratch.write("tree/HEAD", "ref: refs/heads/main").write("tree/commondir", "../../../.git\n");
    assert_eq!(scratch.write(".git", "gitdir: tree\n").load().commit, Some(loose));
    assert_eq!(scratch.write("tree/HEAD", "other text").load().commit, None);
}

#[test]
fn a_campaign_names_one_scanner_at_one_version() {
    let scratch = Scratch::new();
    assert_eq!(scratch.load().environment.scanner, "trustsight");
    let pin = |text: &str| scratch.edit("trustsight_version: 0.25.0", text);
    let environment = pin("scanner: aur-scan==2.0").load().environment;
    assert_eq!((&*environment.scanner, &*environment.scanner_version), ("aur-scan", "2.0"));
    pin("scanner: trustsight==0.25.0\n  db_state: cold").load();
    pin("scanner: pkglint").refused("NAME==VERSION");
    pin("scanner: pkglint==1.x").refused("not an exact version");
    pin("scanner: ../x==1").refused("not plain");
    pin("scanner: {command: x}").refused("single value");
    pin("scanner: x==1\n  trustsight_version: 1").refused("keep one");
    pin("scanner: x==1\n  db_state: cold").refused("environment.db_state: only TrustSight");
}

#[test]
fn a_cell_may_have_hooks_that_share_its_variables() {
    let scratch = Scratch::new();
    let cells = "template: t\ncells:\n- {id: a, vars: {x: b, y: c}, files: {p.install: '@@y@@'}}\n\
        - {id: b, files: {p.install: '@@y@@'}}\n";
    let campaign = scratch.write("t", "@@x@@").write("inputs.yml", cells).load();
    let Generator::Inputs { cells, .. } = &campaign.generator else { panic!("no cells") };
    for (cell, expected) in cells.iter().zip([("b", "c"), (&campaign.baseline, "@@y@@")]) {
        let Ok(Input::Whole(update)) = &cell.input else { panic!("{cell:?}") };
        assert_eq!((&*update.new, &*update.files["p.install"].new), expected);
        assert_eq!(update.old, campaign.baseline);
    }
    scratch.write("inputs.yml", "cells:\n- {id: a, files: {x.sh: a}}\n").refused("`x.sh`");
}

/// Promise H8.
#[test]
fn a_reader_is_not_believed_about_any_other_place() {
    let (scratch, other) = (Scratch::new(), Scratch::new());
    scratch.write("db", "").write(".db", "");
    let place = sandcastle_campaign::files::Place::of(&scratch.path("")).unwrap();
    let admits = |change: &dyn Fn(&mut sandcastle_campaign::files::Campaign)| {
        let mut campaign = scratch.load();
        change(&mut campaign);
        place.admit(campaign).is_some()
    };
    let file =
        |path| Some(sandcastle_campaign::files::ConfinedFile { as_written: "db".into(), path });
    assert!(admits(&|it| it.environment.db_snapshot = file(scratch.path("db"))));
    assert!(!admits(&|it| it.environment.db_snapshot = file(scratch.path(".db"))));
    assert!(!admits(&|it| it.environment.db_snapshot = file(other.path("campaign.yml"))));
    assert!(!admits(&|it| it.environment.ioc_baseline = file(other.path(""))));
    assert!(!admits(&|it| it.folder = other.path("")));
    assert!(!admits(&|it| it.root = "/".into()));
    assert!(!admits(&|it| it.name = "../elsewhere".into()));
}
