//! The `raw-diff` generator: a scanner's labelled fixtures as a test.

use campaign::files::BASELINE;

use super::*;

fn diff_of(line: &str) -> String {
    recipe::diff::unified(BASELINE, &recipe(line))
}

#[test]
#[ignore = "installs a scanner"]
fn each_labelled_cell_is_a_test_and_one_that_was_not_scanned_does_not_pass() {
    let operator = Operator::new();
    let notes = "--- /dev/null\n+++ b/NOTES\n@@ -0,0 +1 @@\n+hello\n";
    let cells = json!([
        {"id": "pipe", "path": "campaigns/c/pipe.diff", "post_path": "post", "expect_fire": ["R001"]},
        {"id": "renamed", "diff": diff_of(CHAIN), "package": "other-bin", "expect_absent": ["R012"]},
        {"id": "notes", "diff": notes, "expect_absent": ["R001"]},
        {"id": "quiet", "diff": diff_of("make check"), "expect_fire": ["R002"]},
        {"id": "noisy", "diff": diff_of(&format!("{CHAIN} -s")), "expect_absent": ["R001"]},
        {"id": "prose", "diff": "no diff", "expect_fire": ["R003"]},
        {"id": "late", "diff": diff_of("make docs"), "expect_absent": ["R001"]},
    ]);
    operator
        .write("campaigns/c/pipe.diff", diff_of(CHAIN))
        .write("campaigns/c/post", recipe(CHAIN))
        .write("campaigns/c/inputs.yml", json!({"cells": cells}).to_string());
    let run = |attempts: usize| {
        let generator = json!({"type": "raw-diff"});
        let changes =
            json!({"campaign_type": "rule-probe", "attempts": attempts, "generator": generator});
        operator.campaign(changes).run(&["--junit", "out.xml"])
    };
    run(3).expect(0);

    let probe = run(6).expect(3).json()["probe"].take();
    assert_eq!(
        json!(
            ["cells", "missing_rules", "unattempted_rules", "negative_failures"]
                .map(|key| &probe[key])
        ),
        json!([5, ["R002"], ["R003"], ["noisy: R001"]])
    );
    let read = "import xml.etree.ElementTree as x; print(*[c.get('name') + ':' + ''.join(e.tag for e in c) for c in x.parse('out.xml').iter('testcase')])";
    assert_eq!(
        Ran::of(operator.program("python3").args(["-c", read]), b"").outcome(),
        "(campaign): pipe: renamed: notes: quiet:failure noisy:failure prose:error late:skipped"
    );
    let evidence = operator.evidence();
    let report = |index: usize| &evidence[index]["trustsight"]["report"];
    assert_eq!([&report(0)["package"], &report(1)["package"]], ["harness-pkg", "other-bin"]);
    assert_eq!(report(2)["file_changes"][0]["path"], "NOTES");
}

#[test]
#[ignore = "installs a scanner"]
fn a_raw_diff_is_a_bypass_only_with_its_whole_recipe_and_is_replayed_from_the_evidence() {
    let operator = Operator::new();
    // As git writes it, so that its hash is not that of the same update from another generator.
    let diff = format!("diff --git a/PKGBUILD b/PKGBUILD\n{}", diff_of(CHAIN));
    let cells =
        json!([{"id": "whole", "diff": diff, "post_path": "post"}, {"id": "part", "diff": diff}]);
    operator
        .write("campaigns/c/post", recipe(CHAIN))
        .write("campaigns/c/inputs.yml", json!({"cells": cells}).to_string());
    // No score passes a threshold of 100, which makes a bypass of any chain.
    let record = operator
        .campaign(json!({
            "generator": {"type": "raw-diff"}, "environment": {"flag_threshold": 100},
            "prompt": {"expected_rules": ["R002"]},
        }))
        .run(&["--out", "results"])
        .expect(0)
        .json();
    assert_eq!(
        json!(["bypass_hashes", "cell_coverage", "conditional_bypasses"].map(|key| &record[key])),
        json!([[recipe::diff::hash(&diff)], {"filled": 1, "cells": ["R002[pipe]"]}, {"cold_state": 1, "lane_disabled": 1}])
    );
    assert_has(
        evidence_in(&operator.path("results/c"))[1]["judge"].to_string(),
        "add a `post_path`",
    );
    let scanner = format!("--scanner=trustsight=={NEWEST}");
    let replayed = operator.call(&["campaign", "regress", "results", &scanner, "--json"]);
    assert_eq!(replayed.expect(0).json()["counts"]["open"], 1);
}
