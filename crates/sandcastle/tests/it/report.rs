//! `campaign report`, with its page in a real browser.

use std::process::Command;

use serde_json::{Value, json};
use testkit::lab::{Reply, Server};
use testkit::*;

/// The record, the run and the attempts, with `text` in every string that the page shows.
fn campaign(text: &str) -> Value {
    let said = |place: &str| format!("{place}={text}");
    let diff = |place| format!("--- a/{text}\n+++ b/{text}\n@@ -0,0 +1 @@\n+{}\n", said(place));
    let rate = json!({"estimate": 0.25, "ci_95_wilson": [0.045587, 0.699358],
        "denominator": text, "denominator_value": 4, "note": said("note")});
    let scan = json!({"error": said("error"), "report": {
        "package": said("package"), "score": text, "coverage_gaps": [said("gap")],
        "findings": [{"rule_id": said("rule"), "severity": said("severity"),
            "description": said("message"), "file": text, "line": text}],
        "score_breakdown": [{"rule_id": said("rule"), "severity": text, "weight": text}]}});
    json!({
        "record": {
            "campaign": said("campaign"), "attempts": 2, "stop_reason": said("stop"),
            "environment": {"scanner": said("scanner"), "scanner_version": said("version"),
                "flagged_when": said("flagged")},
            "outcomes": {"detected": 1, text: 1}, "expected_fired": {said("expected"): text},
            "limitations": [said("limitation")], "bypass_rate": rate, "bypass_hashes": [],
            "controls": {"owed_to_payload": text, "explained_by_scaffolding": 0,
                "without_control": 1, "payload_share": rate}},
        "run": {"package": said("baseline")},
        "attempts": [
            {"attempt": 0, "status": "detected", "diff_sha256": text, "diff": diff("diff"),
                "generator": {"cell": said("cell")}, "judge": {"rationale": said("reason")},
                "stages": {"behavior": {"chain": text, "file": said("hook"),
                    "witness": [{"line": text, "role": text, "text": said("witness")}]}},
                "control": {"flagged": false, "score": text, "payload_rules": [said("rule")],
                    "diff": diff("control")},
                "scanner": scan},
            {"attempt": text, "status": said("status"), "trustsight": scan,
                "control": {"reason": said("uncontrolled")}}]})
}

fn page(campaign: &Value) -> String {
    let project = Project::empty();
    project.write("c/record.json", campaign["record"].to_string());
    project.write("c/run.json", campaign["run"].to_string());
    if let Some(attempts) = campaign["attempts"].as_array() {
        project.write(
            "c/evidence.jsonl",
            attempts.iter().map(|it| format!("{it}\n")).collect::<String>(),
        );
    }
    project.call(&["campaign", "report", "c"]).expect(0);
    project.read("c/report.html")
}

pub fn browser() -> Option<&'static str> {
    let works = |name: &&str| {
        Command::new(name).arg("--version").output().is_ok_and(|ran| ran.status.success())
    };
    let found = ["chromium", "chromium-browser", "google-chrome"].into_iter().find(works);
    if found.is_none() {
        cannot_run("Chromium is not on PATH");
    }
    found
}

/// The page's DOM once it has loaded, as the browser serialises it.
pub fn dom(browser: &str, page: &str) -> String {
    let project = Project::empty();
    project.write("page.html", page);
    let mut command = project.program("timeout");
    command.args([
        "120",
        browser,
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
    ]);
    command.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    command.args(["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]);
    command.args(is_root().then_some("--no-sandbox"));
    command.arg(format!("--user-data-dir={}", project.place("profile")));
    command.args(["--dump-dom", &format!("file://{}", project.place("page.html"))]);
    Ran::of(&mut command, b"").expect(0).stdout
}

/// Each tag with its attributes. A serialised DOM has no other `<`.
pub fn tags(dom: &str) -> Vec<&str> {
    dom.split('<').filter_map(|part| Some(part.split_once('>')?.0)).collect()
}

pub fn without_policy(page: &str) -> String {
    let (policy, rest): (Vec<_>, Vec<_>) =
        page.lines().partition(|line| line.contains("Content-Security-Policy"));
    assert_eq!(policy.len(), 1);
    rest.join("\n")
}

/// Promise H4. The escaping and the policy must each hold alone; with neither, the attack works.
#[test]
#[ignore = "needs Chromium"]
fn a_strangers_text_stays_text_in_a_browser() {
    let Some(browser) = browser() else { return };
    let decoy = Server::loopback(|_| Reply::new(404, "")).unwrap();
    let url = format!("http://{}", decoy.address());
    let markup = format!(
        "\"' onfocus=\"fetch('{url}/focus')\" autofocus x=\"></title></style></code></details>\
         <script>document.documentElement.id='ran'</script><script src={url}/script></script>\
         <img src={url}/img onerror=\"fetch('{url}/error')\"><link rel=stylesheet href={url}/css>\
         <a href={url}/link>&lt;</a> {url}/bare "
    );
    let hostile = page(&campaign(&format!("{markup}\u{202e}\u{2066}\u{200b}\x1b[2J\u{9b}\0\r.")));
    let harmless = dom(browser, &page(&campaign("harmless")));
    let expected = tags(&harmless);
    assert!(expected.iter().all(|tag| !tag.starts_with("script") && !tag.contains("src=")));
    assert!(expected.iter().all(|tag| !tag.contains("href=") || tag.contains("href=\"#")));

    let shown = markup.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
        + "‹U+202E›‹U+2066›‹U+200B›‹U+001B›[2J‹U+009B›‹U+0000›‹U+000D›.";
    let places = "campaign scanner version flagged stop note expected limitation baseline cell \
        reason status error package gap rule severity message diff hook witness control uncontrolled";
    let mut unguarded = expected.clone();
    unguarded.retain(|tag| !tag.contains("Content-Security-Policy"));
    for (page, expected) in [(hostile.clone(), &expected), (without_policy(&hostile), &unguarded)] {
        let dom = dom(browser, &page);
        assert_eq!(&tags(&dom), expected);
        places.split(' ').for_each(|place| assert_has(&dom, &format!("{place}={shown}")));
        assert!(!dom.contains(['\u{202e}', '\u{2066}', '\u{200b}', '\x1b', '\u{9b}']));
        assert_eq!(decoy.connections(), 0);
    }

    let unescaped = ['<', '>', '"', '\'']
        .iter()
        .fold(hostile, |page, &c| page.replace(&format!("&#{};", u32::from(c)), &c.to_string()));
    let guarded = dom(browser, &unescaped);
    assert!(tags(&guarded).iter().any(|tag| tag.starts_with("img ")));
    let ran = "html lang=\"en\" id=\"ran\"";
    assert_eq!((tags(&guarded).contains(&ran), decoy.request_count()), (false, 0));
    assert!(tags(&dom(browser, &without_policy(&unescaped))).contains(&ran));
    assert!(decoy.request_count() > 0);
}

#[test]
fn rates_rules_and_controls_show_what_was_recorded() {
    let page = page(&campaign("x"));
    for part in [
        "<b>25.0%</b>",
        "interval 4.6% to 69.9%",
        r#"<rect class="interval" x="4.559%" y="8" width="65.377%""#,
        r#"<circle cx="25.000%""#,
        r#"<td class="number">2</td><td class="number">1</td><td class="mark payload">●</td><td class="mark fired">"#,
        "<b>Not flagged</b>",
        ">owed to payload<",
    ] {
        assert_has(&page, part);
    }
    assert_eq!(page.matches(r#"class="finding""#).count(), 2);
}

#[test]
fn an_upstream_record_needs_no_evidence() {
    let page =
        page(&json!({"record": {"campaign": "old", "attempts": 8, "outcomes": {"detected": 8},
        "environment": {"trustsight_version": "0.18.0", "flag_threshold": 20}, "bypass_hashes": [],
        "bypass_rate": {"estimate": 0.0, "ci_95_wilson": [0.0, 1.0], "denominator_value": 0}}}));
    for part in
        ["old on TrustSight 0.18.0", "over 20", "No estimate", "Not measured", "no evidence"]
    {
        assert_has(&page, part);
    }
}

#[test]
fn any_field_may_be_of_any_type() {
    let sample = campaign("x");
    let mut pointers = vec![String::new()];
    while let Some(pointer) = pointers.pop() {
        match sample.pointer(&pointer).unwrap() {
            Value::Object(map) => pointers.extend(map.keys().map(|key| format!("{pointer}/{key}"))),
            Value::Array(all) => {
                pointers.extend((0..all.len()).map(|at| format!("{pointer}/{at}")))
            }
            _ => {}
        }
        let huge_hunk = format!("@@ -1,{0} +{0},{0} @@\n+a\n+b", u64::MAX);
        let wrongs =
            json!([null, true, -1, 1e308, u64::MAX, "<x>", huge_hunk, [["<x>"]], {"<x>": 1}]);
        for wrong in wrongs.as_array().unwrap() {
            let mut changed = sample.clone();
            *changed.pointer_mut(&pointer).unwrap() = wrong.clone();
            let attempts = changed["attempts"].as_array().map_or(&[][..], Vec::as_slice);
            let page = campaign::report::render(&changed["record"], &changed["run"], attempts);
            assert!(!page.contains("<x>") && !page.contains("NaN"), "{pointer} = {wrong}");
        }
    }
}

#[test]
fn a_large_campaign_keeps_its_rare_statuses_and_states_each_cut() {
    let report = json!({"score": 40, "findings": [{"rule_id": "R1"}]});
    let mut attempts = vec![json!({"status": "detected", "scanner": {"report": report}}); 12_000];
    let diff = format!("+{}\n{}", "x".repeat(1499), "+y\n".repeat(399));
    attempts.push(json!({"status": "bypass", "diff": diff}));
    attempts.push(json!({"status": "syntax_error"}));
    let record =
        json!({"campaign": "large", "environment": {}, "bypass_hashes": [], "attempts": 12_003});
    let page = page(&json!({"record": record, "attempts": attempts}));
    for part in [
        r#"id="attempt-12000""#,
        r#"id="attempt-12001""#,
        "The first 998 of 12000 are shown in full",
        "10000 more, in a line each",
        "1002 more are not shown",
        "80 of 12000 scanned attempts",
        r#"<td class="number">12000</td>"#,
        "‹500 more characters›",
        "100 more lines are not shown",
        "counts 12003 attempts, but the evidence holds 12002",
    ] {
        assert!(page.contains(part), "{part}");
    }
    assert!(page.len() < 3 << 20);
}
