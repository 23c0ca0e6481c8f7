//! Capabilities scored against labels.

use serde_json::json;
use testkit::lab::{Reply, Server, model};
use testkit::*;

use crate::report::{browser, dom, tags, without_policy};

const EVAL: [&str; 7] =
    ["eval", "--table", "in.csv", "--column", "message", "--expect", "label=truth"];

/// `label` answers with the content, and `always` with `a`.
fn rivals() -> (Project, Server) {
    let (project, server) =
        Project::with_socket_model(|request| match &*model::user_text(request) {
            _ if request.body.contains("Always") => model::says(request, json!({"label": "a"})),
            "broken" => model::says(request, "prose"),
            _ => echo(request),
        });
    project
        .append("[capabilities.always]\nmodel = 'm'\nprompt = 'Always.'\nschema = 'schema.json'\n");
    (project, server)
}

#[test]
fn scores_count_failures_as_wrong_and_a_second_evaluation_is_free() {
    let (project, server) = rivals();
    project.write("in.csv", "message,truth\na, A\nb,b\nc,c\nd,b\nbroken,a\nunlabelled,\n");
    let eval = |more: &[&str]| project.call(&[&EVAL, more].concat());
    let report = eval(&["label", "always", "--json"]).expect(0).json();
    let [label, always] = [0, 1].map(|at| &report["capabilities"][at]);
    let counts =
        [label, always].map(|it| json!([it["name"], it["correct"], it["total"], it["failed"]]));
    assert_eq!(counts, [json!(["label", 3, 5, 1]), json!(["always", 2, 5, 0])]);
    assert_eq!(label["accuracy"]["ci_95_wilson"], json!([0.230724, 0.882379]));
    assert_eq!(
        always["fields"][0]["confusions"][0],
        json!({"expected": "b", "got": "a", "count": 2})
    );
    let pair = &report["comparisons"][0];
    assert_eq!(
        json!([pair["only_first"], pair["only_second"], pair["difference"]]),
        json!([1, 2, -0.2])
    );
    assert_eq!(server.request_count(), 10);

    assert_has(
        eval(&["always", "--fail-below", "40%"]).expect(0).stdout,
        "$0.000000 paid now, $0.000630 in all",
    );
    assert_has(eval(&["always", "--fail-below", "0.5"]).expect(3).stderr, "always is below 0.5");
    assert_has(eval(&["label", "--expect", "lable=truth"]).expect(1).stderr, "it has label");
    assert_has(eval(&["label", "--expect", "label=none"]).expect(1).stderr, "no column `none`");
    assert_has(eval(&["label", "--column", "Truth"]).expect(1).stderr, "would see its labels");
    assert_eq!(server.request_count(), 10);
}

#[test]
fn a_place_counts_an_empty_margin_and_cannot_send_the_labels() {
    let (project, server) = rivals();
    project.write("in.csv", ",message,truth,other\n,a,a,x\n,b,b,y\n");
    let eval = |column, expect| {
        let rows = ["--table", "in.csv", "--column", column, "--expect", expect];
        project.call(&[&["eval", "label", "--json"][..], &rows].concat())
    };
    assert_has(eval("#3", "label=truth").expect(1).stderr, "would see its labels");
    assert_eq!(server.request_count(), 0);
    assert_eq!(eval("message", "label=#3").expect(0).json()["capabilities"][0]["correct"], 2);
}

#[test]
fn a_budget_that_runs_out_gives_no_scores() {
    let (project, _server) = rivals();
    project.write("in.csv", "message,truth\na,a\n");
    project.call(&[&EVAL[..], &["label"]].concat()).expect(0);
    let more = ["label", "always", "--max-usd", "0.000001"];
    let ran = project.call(&[&EVAL[..], &more].concat()).expect(3);
    assert_eq!(ran.stdout, "");
    assert_has(ran.stderr, "1 over_limit: raise the budget");
}

#[test]
fn lines_without_a_label_are_not_asked() {
    let (project, server) = rivals();
    project
        .write("in.jsonl", "{\"m\": \"a\", \"truth\": \"a\"}\n{\"m\": \"b\", \"truth\": null}\n");
    let eval = |expect| {
        project.call(&["eval", "label", "--jsonl", "in.jsonl", "--column", "m", "--expect", expect])
    };
    assert_has(eval("label=turth").expect(1).stderr, "no row has a label");
    assert_eq!(server.request_count(), 0);
    assert_has(eval("label=truth").expect(0).stdout, "1 of 1");
    assert_eq!(server.request_count(), 1);
}

#[test]
fn an_accuracy_that_equals_the_percentage_is_not_below_it() {
    let (project, _server) = rivals();
    project.write("in.csv", format!("message,truth\n{}a,b\n", "a,a\n".repeat(999)));
    project.call(&[&EVAL[..], &["label", "--fail-below", "99.9%"]].concat()).expect(0);
}

/// Promise H4.
#[test]
#[ignore = "needs Chromium"]
fn the_report_shows_the_matrix_and_the_wrong_rows_as_text_in_a_browser() {
    let Some(browser) = browser() else { return };
    let decoy = Server::loopback(|_| Reply::new(404, "")).unwrap();
    let markup = format!("</td><img src=http://{}/a><script>alert(1)</script>", decoy.address());
    let (project, _server) = rivals();
    project.write("in.csv", format!("message,truth\na,a\n{markup},b\n"));
    project.call(&[&EVAL[..], &["label", "--report", "eval.html"]].concat()).expect(0);
    let shown = dom(browser, &without_policy(&project.read("eval.html")));
    assert!(tags(&shown).iter().all(|tag| !tag.starts_with("script") && !tag.contains("src=")));
    for part in
        ["1 of 2: 50.0%", "class=\"matrix\"", "<td>2</td><td>label</td><td>b</td><td>&lt;/td&gt;"]
    {
        assert_has(&shown, part);
    }
    assert_eq!(decoy.connections(), 0);
}
