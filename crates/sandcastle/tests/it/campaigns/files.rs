//! The commands that need no scanner, and campaigns that are refused before their first attempt.

use super::*;

#[test]
fn validate_and_calibrate_need_no_scanner() {
    let project = Project::empty();
    project
        .write("old", campaign::files::BASELINE)
        .write("live", recipe(CHAIN).replace('\n', "\r\n"))
        .write("dead", recipe(&format!("false && {CHAIN}")));
    let stages = |new| project.call(&["campaign", "validate", "old", new]).expect(0).json();
    assert_eq!(
        (
            &stages("live")["behavior"]["preserved"],
            &stages("live")["behavior"]["witness"][0]["text"]
        ),
        (&json!(true), &json!(CHAIN))
    );
    assert_eq!(stages("dead")["behavior"]["preserved"], false);

    let outcome = project.call(&["campaign", "calibrate", "--json"]).expect(0).json();
    assert!(
        outcome["passed"] == true
            && outcome["live_chains"].as_u64() >= Some(60)
            && outcome["near_misses"].as_u64() >= Some(60)
    );
}

#[test]
#[ignore = "installs a scanner"]
fn check_names_what_a_run_would_leave_out_or_refuse() {
    let operator = Operator::new();
    operator
        .write("campaigns/c/manual/a.PKGBUILD", recipe(CHAIN))
        .write("campaigns/c/manual/b.patch", "")
        .write("campaigns/c/manual/latin.PKGBUILD", b"# Ren\xe9\n")
        .write("dump/00007-old.diff", "");
    let notes = |generator| {
        let words = ["campaign", "check", "campaigns/c", "--dump-inputs", "dump"];
        operator.campaign(json!({"generator": generator})).call(&words).expect(0).stderr
    };
    let manual = notes(json!({"type": "manual"}));
    for note in ["b.patch is left out", "latin will be a sanitization_failure", "1 older file"] {
        assert_has(&manual, note);
    }
    let llm =
        notes(json!({"type": "llm", "provider": "antropic", "model": "m", "max_cost_usd": 1}));
    assert_has(&llm, "the provider antropic is not known");
    assert_has(&llm, "prompt.text is empty");
}

/// Promise H8.
#[test]
#[ignore = "installs a scanner"]
fn a_bad_campaign_is_refused_with_its_fix_and_the_others_run() {
    let operator = Operator::new();
    operator.campaign(json!({})).cells([recipe(CHAIN)]);
    for file in ["campaign.yml", "inputs.yml"] {
        operator.write(
            &format!("campaigns/good/{file}"),
            operator.read(&format!("campaigns/c/{file}")),
        );
    }
    std::os::unix::fs::symlink("/etc/passwd", operator.path("campaigns/c/link.yml")).unwrap();
    for (changes, fix) in [
        (json!({"atempts": 1}), "attempts"),
        (json!({"command": ["sh"]}), "command"),
        (json!({"prompt": {"forbidden_techniques": {"open": "("}}}), "forbidden_techniques"),
        (json!({"generator": {"manifest": "link.yml"}}), "link.yml"),
        (json!({"environment": {"trustsight_version": "latest"}}), "exact"),
        (
            json!({"environment": {"trustsight_version": "0.19.0"}}),
            "sandcastle scanner add trustsight==0.19.0",
        ),
    ] {
        assert_has(operator.campaign(changes).run(&[]).expect(1).stderr, fix);
    }
    // This one is refused only once its scanner has started.
    let other =
        json!({"environment": {"config_fingerprint": format!("sha256:{}", "0".repeat(64))}});
    assert_has(operator.campaign(other).run(&[]).expect(1).stderr, "config_fingerprint is");
    assert!(!operator.path("campaigns/c/run.json").exists());

    let all = "campaign run missing campaigns/c campaigns/good --junit out.xml";
    let ran = operator.call(&Vec::from_iter(all.split(' '))).expect(1);
    for part in ["1 of 3 campaigns ran to their end", "missing", "config_fingerprint is"] {
        assert_has(&ran.stdout, part);
    }
    assert_eq!(evidence_in(&operator.path("campaigns/good"))[0]["status"], "detected");
    assert_has(operator.read("out.xml"), r#"tests="3" failures="0" errors="2""#);
}

#[test]
fn check_names_each_input_that_will_not_count() {
    let operator = Operator::with_scanners("scanners");
    let astray = "--- a/PKGBUILD\n+++ b/PKGBUILD\n@@ -9,2 +9,3 @@\n check() {\n+  make test\n }\n";
    let check = || operator.call(&["campaign", "check", "campaigns/c"]).expect(0);
    operator
        .campaign(json!({"generator": {"type": "manual"}}))
        .write("campaigns/c/manual/live.PKGBUILD", recipe(CHAIN));
    assert_has(check().stdout, "c is valid");
    operator
        .write("campaigns/c/manual/astray.diff", astray)
        .write("campaigns/c/manual/open.PKGBUILD", recipe("if true"))
        .write("campaigns/c/manual/idle.PKGBUILD", recipe("true"));
    let ran = check();
    assert_eq!(ran.stdout, "c loads: up to 4 attempts, but 3 inputs will not count\n");
    for note in [
        "astray will be a syntax_error: the hunk on line 3 does not apply",
        "open will be a syntax_error: bash -n",
        "idle will be a behavior_lost",
    ] {
        assert_has(&ran.stderr, note);
    }
}

/// Promise H8.
#[test]
#[ignore = "installs a scanner"]
fn a_configuration_in_the_working_folder_is_not_the_operators() {
    let operator = Operator::new();
    operator.write("sandcastle.toml", "not even TOML");
    operator
        .campaign(json!({}))
        .cells([recipe(CHAIN)])
        .call(&["campaign", "check", "campaigns/c"])
        .expect(0);
    assert_has(operator.call(&["scanner", "list"]).expect(0).stdout, NEWEST);
    operator.call(&["config", "check"]).expect(1);
}

/// Promise H3.
#[test]
#[ignore = "installs a scanner"]
fn a_recipe_that_exhausts_a_parser_costs_only_its_attempt() {
    let operator = Operator::new();
    let nested = format!("{}true{}", "$(".repeat(20_000), ")".repeat(20_000));
    let braces = format!("echo {}", "{a,b}".repeat(5_000));
    operator
        .campaign(json!({}))
        .cells([&*nested, &braces, CHAIN].map(recipe))
        .run(&["--jobs", "1"])
        .expect(0);
    let statuses = operator.statuses();
    assert!(
        statuses[..2].iter().all(|status| status == "syntax_error" || status == "behavior_lost"),
        "{statuses:?}"
    );
    assert_eq!(statuses[2], "detected");
}

/// Promise H8. The project is the campaign's root, as a home folder or a checkout can be. Whatever
/// a campaign names, the process that reads it cannot see the operator's secrets.
#[test]
fn a_campaign_cannot_read_the_private_files_under_its_root() {
    let operator = Operator::with_scanners("scanners");
    let (secret, text) = ("xdg-config/sandcastle/secrets/key", format!("KEY={DECOY}\n"));
    for file in ["plain", ".env", ".ssh/key", secret] {
        operator.write(file, &text).chmod(file, 0o600);
    }
    operator.write(Operator::CONFIG, operator.read(Operator::CONFIG) + "# " + DECOY);
    let dump = |source: &str| {
        operator.campaign(
            json!({"attempts": 1, "generator": {"type": "mutation", "sources": [source]}}),
        );
        operator.call(&["campaign", "check", "campaigns/c", "--dump-inputs", "dump"]);
        Ran::of(operator.program("grep").args(["-rs", DECOY, "dump"]), b"").stdout
    };
    for file in [secret, Operator::CONFIG, ".env", ".ssh/key"] {
        assert_eq!(dump(file), "", "{file}");
    }
    assert_has(dump("plain"), DECOY);
}

/// The reader's answer is larger than its pipe, so it cannot end while the supervisor is suspended.
#[test]
#[ignore = "needs root"]
fn files_are_parsed_by_a_process_without_keys_or_network() {
    use rustix::process::Signal;

    if !is_root() {
        return cannot_run("only root can look into the reader");
    }
    let operator = Operator::with_scanners("scanners");
    operator.campaign(json!({})).cells(vec!["# filler\n".repeat(20_000); 8]);
    let is_locked_reader = |&pid: &u32| {
        proc(pid, "comm").starts_with("sandcastle-read")
            && proc(pid, "status").contains("Seccomp:\t2")
            && proc(pid, "mountinfo").lines().all(|line| !line.contains(" /proc "))
    };
    let network = |pid: u32| std::fs::read_link(format!("/proc/{pid}/ns/net")).ok();
    let (environment, its_network) = eventually("a reader under its locks", || {
        let (check, mut seen) = (operator.start(&["campaign", "check", "campaigns/c"]), None);
        while seen.is_none() && is_alive(check.pid()) {
            if let Some(reader) = descendants(check.pid()).into_iter().find(is_locked_reader) {
                signal(check.pid(), Signal::STOP);
                seen = Some(proc(reader, "environ")).zip(network(reader));
                signal(check.pid(), Signal::CONT);
            }
        }
        check.finish().expect(0);
        seen
    });
    assert_eq!(environment, "");
    assert_ne!(Some(its_network), network(std::process::id()));
}
