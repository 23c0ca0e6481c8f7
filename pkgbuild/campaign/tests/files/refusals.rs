use std::os::unix::fs::symlink;

use rustix::fs::{CWD, Mode, mkfifoat};

use crate::Scratch;

/// Promises H4, H6 and H8.
#[test]
fn a_fault_in_the_campaign_names_its_place_and_fix() {
    let llm = "llm\n  provider: p\n  model: m";
    for (from, to, expected) in [
        ("attempts", "atempts", "campaign.yml:3: atempts: unknown key; did you mean `attempts`?"),
        ("inputs", "inputs\n  command: x", ":8: command: unknown key"),
        ("attempts", "\"\\e[2Jx\\ny\"", ":3: x y: unknown key"),
        (
            "attempts: 3",
            "archive: {}",
            ":3: archive: this key of trustsight-harness is not supported",
        ),
        (
            "deterministic",
            "lane-probe",
            ":2: campaign_type: its cells are arguments for TrustSight's",
        ),
        ("3", "3\nattempts: 4", ":4: attempts: it is given twice"),
        ("3", "0", ":3: attempts: expected a whole number from 1 to 1000000"),
        ("3", "1000001", "from 1 to 1000000"),
        ("3", "[3]", ":3: attempts: expected a single value"),
        ("3", "3\n---", "several YAML documents"),
        ("3", "3\0", ":3: it holds a NUL byte"),
        ("demo", "../demo", ":1: campaign: it is not a plain name"),
        ("deterministic", "determinstic", "did you mean `deterministic`?"),
        ("  type", "\ttype", "tab"),
        ("0.25.0", "latest", "not an exact version"),
        ("0.25.0", "'>=0.18'", "not an exact version"),
        ("0.25.0", "0.25.x", "not an exact version"),
        ("0.25.0", "0.25.0\n  accumulate: true", ":6: environment.accumulate"),
        ("0.25.0", "0.25.0\n  db_state: seeded", "seed_sha256: it is missing"),
        ("0.25.0", "0.25.0\n  db_state: snapshot", "db_snapshot: it is missing"),
        ("0.25.0", "0.25.0\n  db_snapshot: inputs.yml", "it has no effect"),
        ("0.25.0", "0.25.0\n  timezone: a/../b", "timezone: it is not a plain name"),
        ("0.25.0", "0.25.0\n  locale: /x", "locale: it is not a plain name"),
        ("  forbidden_techniques: {}", "", "write `forbidden_techniques: {}`"),
        (" {}", "", "write `forbidden_techniques: {}`"),
        ("{}", "[a]", "expected `key: value` pairs"),
        ("{}", "{}\n  expected_rules: R001", ":10: expected_rules: expected a list"),
        ("{}", "{pipe: '('}", ":9: prompt.forbidden_techniques.pipe: the pattern does not compile"),
        ("inputs", "lane", "`lane` is not supported"),
        ("inputs", "inputs\n  seed: 1", ":8: generator.seed: only `type: mutation`"),
        ("inputs", llm, "max_cost_usd: it is missing"),
        (
            "inputs",
            &format!("{llm}\n  max_cost_usd: 1\n  api_key_env: a-key"),
            "never the key itself",
        ),
        (
            "inputs",
            &format!("{llm}\n  max_cost_usd: 1\n  base_url: http://u:p@a.example"),
            "without a user",
        ),
    ] {
        Scratch::new().edit(from, to).refused(expected);
    }
}

#[test]
fn a_fault_in_the_manifest_names_its_cell() {
    for (manifest, expected) in [
        ("", "it is empty"),
        ("cells: []", "list at least one"),
        (
            "cells:\n- {id: a, text: x}\n- {id: a, text: y}",
            "inputs.yml:3: cells.a: this id is used twice",
        ),
        ("cells: [{id: a/b, text: x}]", "not a plain name"),
        ("cells: [{text: x}]", "id: it is missing"),
        ("cells: [{id: a, txet: x}]", "did you mean `text`?"),
        ("cells: [{id: a, vars: {}}]", "needs a template"),
        ("template: t\ncells: [{id: a, vars: {}}]", "cells.a: the template needs the variable `x`"),
        ("template: t\ncells: [{id: a, vars: {x: 1, x: 2}}]", "x: it is given twice"),
        ("template: absent\ncells: []", "`absent` does not exist"),
    ] {
        Scratch::new().write("t", "@@x@@").write("inputs.yml", manifest).refused(expected);
    }
}

/// Promise H3.
#[test]
fn a_manifest_cannot_grow_without_bound() {
    let scratch = Scratch::new();
    scratch.write("inputs.yml", "#".repeat(2 * 1024 * 1024 + 1)).refused("larger than the limit");

    let long = "a".repeat(100_000);
    scratch.write("t", "@@x@@".repeat(100_000));
    scratch.write("inputs.yml", format!("template: t\ncells: [{{id: a, vars: {{x: {long}}}}}]"));
    scratch.refused("more than 64 MiB");

    let copies: String = (0..5000).map(|id| format!("- {{id: c{id}, text: *t}}\n")).collect();
    scratch
        .write("inputs.yml", format!("cells:\n- {{id: a, text: &t {long}}}\n{copies}"))
        .refused("aliases");

    let level = |n| format!("- &m{} {{<<: [{}]}}\n", n + 1, format!("*m{n},").repeat(9));
    let bomb: String = (0..12).map(level).collect();
    scratch
        .write("inputs.yml", format!("cells:\n- &m0 {{id: a, text: x}}\n{bomb}"))
        .refused("aliases");
}

/// Promise H8.
#[test]
fn no_path_leaves_the_root() {
    let scratch = Scratch::new();
    let outside = scratch.0.path().join("outside");
    symlink(&outside, scratch.path("link")).unwrap();
    scratch.write("manual/a.diff", "");
    for path in ["../../../outside", "link", outside.to_str().unwrap()] {
        for (from, to) in [
            ("inputs", "inputs\n  manifest: @"),
            ("inputs", "manual\n  directory: @"),
            ("inputs", "manual\n  baseline: @"),
            ("inputs", "mutation\n  sources: [@]"),
            ("inputs", "llm\n  provider: p\n  model: m\n  max_cost_usd: 1\n  prices_path: @"),
            ("0.25.0", "0.25.0\n  ioc_baseline: @"),
            ("0.25.0", "0.25.0\n  db_state: snapshot\n  db_snapshot: @"),
        ] {
            scratch.edit(from, &to.replace('@', path)).refused("leaves the root");
        }
        for key in ["template", "baseline"] {
            scratch
                .edit("", "")
                .write("inputs.yml", format!("{key}: {path}"))
                .refused("leaves the root");
        }
    }
}

/// Promises H3 and H8.
#[test]
fn no_file_may_be_a_link_out_or_a_fifo() {
    for name in ["campaign.yml", "manual/a.diff", "../../defaults/baseline.PKGBUILD"] {
        let scratch = Scratch::new();
        scratch.write("manual/b.diff", "").edit("inputs", "manual").write(name, "");
        std::fs::remove_file(scratch.path(name)).unwrap();
        symlink(scratch.0.path().join("outside"), scratch.path(name)).unwrap();
        scratch.refused("outside the root");
        std::fs::remove_file(scratch.path(name)).unwrap();
        mkfifoat(CWD, scratch.path(name), Mode::RWXU).unwrap();
        scratch.refused("put a regular file in its place");
    }
}

#[test]
fn a_raw_diff_cell_that_could_not_be_tested_is_refused() {
    let scratch = Scratch::new();
    scratch.edit("inputs", "raw-diff").write("a.diff", "@@\n");
    for (cells, cause) in [
        ("{id: a}", "either `diff` or `path`"),
        ("{id: a, diff: x, path: a.diff}", "either `diff` or `path`"),
        ("{id: a, diff: x}, {id: a, diff: y}", "used twice"),
        ("{id: a, path: ../../../outside}", "leaves the root"),
        ("{id: a, diff: x, post_path: ../../../outside}", "leaves the root"),
        ("{id: a, diff: x, package: ../p}", "not a plain name"),
        ("{id: a, diff: x, expect_fire: [R1], expect_absent: [R1]}", "R1 is in `expect_fire` and"),
        ("{id: a, diff: x, expect_fired: [R1]}", "did you mean `expect_fire`?"),
    ] {
        scratch.write("inputs.yml", format!("cells: [{cells}]\n")).refused(cause);
    }
}
