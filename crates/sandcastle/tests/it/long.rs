//! Documents that outgrow one request.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustix::process::Signal;
use serde_json::{Value, json};
use testkit::lab::{Reply, Request, Server, model};
use testkit::statement::{self, FIELDS, small_model};
use testkit::*;

const EXTRACT: [&str; 3] = ["extract", "--fields", FIELDS];
/// What the stand-in bills for each request, in micro-USD.
const BILLED: u64 = 126;

fn with_statement(
    pages: usize,
    model: impl Fn(&Request) -> Reply + Send + Sync + 'static,
) -> (Project, Server) {
    let (project, server) = Project::with_socket_model(model);
    project.write("statement.pdf", statement::pdf(pages, pages * 50 / 3));
    (project, server)
}

fn extract(project: &Project, more: &[&str]) -> Ran {
    project.call(&[&EXTRACT[..], &["statement.pdf"], more].concat())
}

/// The text of each request to the model.
fn asked(server: &Server) -> Vec<String> {
    let requests = server.requests().into_iter().filter(|request| request.method == "POST");
    requests.map(|request| model::user_text(&request)).collect()
}

/// Fails the part with the 200th line while the switch is on.
fn failing(is_down: &Switch) -> impl Fn(&Request) -> Reply + Send + Sync + use<> {
    let is_down = is_down.clone();
    move |request| match model::user_text(request).contains("| Acme 200 |") && is_down.is_on() {
        true => model::says(request, "no JSON"),
        false => small_model(request),
    }
}

#[test]
fn a_statement_of_300_pages_gives_each_line_once_also_when_it_is_killed_five_times() {
    let (project, server) = with_statement(300, small_model);
    let whole = extract(&project, &[]).expect(0).json();
    assert!(whole["result"] == statement::result(5000), "{}", whole["error"]);
    assert_eq!(
        (whole.get("review"), &whole["evidence"]["/lines/4999/text"]["page"]),
        (None, &json!(300))
    );
    let parts = asked(&server);
    assert!(parts.iter().all(|text| text.contains("| Date | Text | Amount |\n")));
    assert_eq!(whole["usage"]["usd"], json!((parts.len() as u64 * BILLED) as f64 / 1e6));
    let table = ["--rows", "lines", "--out", "lines.csv", "--jobs", "4"];
    extract(&project, &table).expect(0);
    assert_eq!(asked(&server).len(), parts.len());

    let (killed, server) = with_statement(300, |request| {
        std::thread::sleep(Duration::from_millis(50));
        small_model(request)
    });
    for round in 1..=5 {
        let run = killed.start(&[&EXTRACT[..], &["statement.pdf"], &table].concat());
        until("more requests", || asked(&server).len() >= round * parts.len() / 8);
        let all = descendants(run.pid());
        signal(run.pid(), Signal::KILL);
        until("its end", || !all.iter().copied().any(is_alive));
    }
    extract(&killed, &table).expect(0);
    extract(&killed, &table).expect(0);
    assert!(killed.read("lines.csv") == project.read("lines.csv"));
    assert_eq!(killed.read("lines.csv").lines().count(), 5001);
    let again = asked(&server).len() - parts.len();
    assert!(again <= 5 * 4, "{again} parts were paid for twice");
    let spend = killed.call(&["spend", "--json"]).json();
    let requests = spend[0]["requests"].as_u64().unwrap() as usize;
    // The core may outlive the keep by a moment, and reserve once more for each worker.
    assert!(requests <= parts.len() + 5 * 2 * 4, "parts that never left were booked: {spend}");
}

#[test]
fn parts_run_side_by_side_within_the_models_limit() {
    let (now, most) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let seen = Arc::clone(&most);
    let (project, _server) = with_statement(45, move |request| {
        seen.fetch_max(now.fetch_add(1, SeqCst) + 1, SeqCst);
        within(Duration::from_secs(20), || request.method == "GET" || seen.load(SeqCst) >= 3);
        now.fetch_sub(1, SeqCst);
        small_model(request)
    });
    project.edit("name = 'model-1'", "name = 'model-1'\nrequests_at_once = 3");
    assert!(extract(&project, &[]).expect(0).json()["result"] == statement::result(750));
    assert_eq!(most.load(SeqCst), 3);
}

#[test]
fn a_refused_part_waits_and_clears_no_other_parts_cost() {
    let count = AtomicUsize::new(0);
    let (project, server) =
        with_statement(30, move |request| match count.fetch_add(1, SeqCst) % 3 {
            2 => model::error(request, 429, "rate_limit_error", "slow down"),
            _ => small_model(request),
        });
    let result = extract(&project, &["--jobs", "1"]).expect(0).json();
    assert!(result["result"] == statement::result(500));
    let parts = HashSet::<_>::from_iter(asked(&server)).len() as u64;
    assert!(asked(&server).len() as u64 > parts);
    assert_eq!(project.micro_usd_spent(), parts * BILLED);
    assert_eq!(project.listed(&[])[0]["usage"], result["usage"]);
}

#[test]
fn a_failed_part_fails_the_document_and_the_next_try_pays_for_that_part_alone_at_every_door() {
    let is_down = Switch::default();
    let (project, server) = with_statement(30, failing(&is_down));
    let schema = schema::from_fields(FIELDS).unwrap();
    project.write("schema.json", schema.to_string()).edit("max_output_tokens = 100\n", "");
    let file = BASE64_STANDARD.encode(statement::pdf(30, 500));
    let job =
        |id: usize| json!({"id": id.to_string(), "capability": "label", "content_base64": file});
    let twice = |door: &mut dyn FnMut(usize) -> Value| {
        is_down.set(true);
        let failed = door(1);
        let before = asked(&server).len();
        is_down.set(false);
        let result = door(2);
        assert_eq!(asked(&server).len(), before + 1);
        assert_eq!(result["result"]["lines"].as_array().map(Vec::len), Some(500), "{result}");
        failed
    };

    let failed = twice(&mut |_| extract(&project, &[]).json());
    assert_failed(&failed, "reply_invalid", "part 3 of ");
    let mut child = project.talk(&["serve", "--stdio"]);
    assert_eq!(code(&twice(&mut |id| child.ask(job(id)))), "reply_invalid");
    let mut agent = project.mcp(&["--root", "."]);
    twice(&mut |_| agent.tool("label", json!({"path": project.place("statement.pdf")})));
    let (source, _desk) = project.source("desk", "");
    let _serving = project.serve();
    twice(&mut |id| {
        source.offer([job(id)]);
        source.result(&id.to_string())
    });
}

#[test]
fn an_estimate_counts_the_parts_and_its_worst_case_is_the_budget_that_they_need() {
    let (project, server) = with_statement(30, small_model);
    let estimate = extract(&project, &["--estimate"]).expect(0).json();
    let worst = estimate["worst_usd"].as_f64().unwrap();
    let refused =
        extract(&project, &["--max-usd", &format!("{:.6}", worst - 1e-6)]).expect(3).json();
    assert_failed(&refused, "over_limit", &format!("with all its {} parts", estimate["requests"]));
    assert_eq!((asked(&server).len(), project.micro_usd_spent()), (0, 0));

    extract(&project, &["--max-usd", &format!("{worst:.6}")]).expect(0);
    assert_eq!(estimate["requests"], asked(&server).len());
    let again = extract(&project, &["--estimate"]).json();
    assert_eq!([&again["reused"], &again["requests"]], [1, 0]);
    assert_eq!(again["past_requests"], estimate["requests"]);
    let other =
        project.call(&["extract", "--fields", "bank", "statement.pdf", "--estimate"]).json();
    assert_eq!([&other["past_requests"], &other["refused"]], [0, 0]);
    let limited = extract(&project, &["--estimate", "--fresh", "--max-parts", "2"]).json();
    assert_eq!([&limited["refused"], &limited["requests"]], [1, 0]);
}

/// The short jobs fill every worker while they wait for the money that the parts have.
#[test]
fn parts_go_on_while_all_other_jobs_wait_for_their_money() {
    let (project, _server) = with_statement(30, small_model);
    let worst = extract(&project, &["--estimate"]).json()["worst_usd"].to_string();
    for number in 0..4 {
        project.write(&format!("more/{number}.pdf"), statement::pdf(30 + number, 500));
    }
    let budget = format!("{:.6}", worst.parse::<f64>().unwrap() * 1.5);
    let results =
        extract(&project, &["more", "--jobs", "2", "--max-usd", &budget]).expect(0).lines();
    assert!(results.iter().all(|line| line["result"] == statement::result(500)));
}

#[test]
fn parts_that_disagree_go_to_review_and_a_required_value_is_needed_only_once() {
    let (project, _server) = Project::with_socket_model(|request| {
        let text = model::user_text(request);
        let total = text.lines().find_map(|line| line.strip_prefix("Total ")?.parse::<u32>().ok());
        let clause = text.contains("It ends in May.").then_some("It ends in May.");
        model::says(request, json!({"total": total, "clause": clause}))
    });
    let quote = json!({"type": "string", "x-sandcastle": "quote"});
    let fields = json!({"total": {"type": "integer", "minimum": 0, "maximum": 9}, "clause": quote});
    project.write(
        "schema.json",
        json!({"properties": fields, "required": ["total", "clause"]}).to_string(),
    );
    project.edit("name = 'model-1'", "name = 'model-1'\ncontext = 1000");
    let filler =
        "Nothing is said here, but at some length, as contracts will have it.\n\n".repeat(100);
    let text = |last: &str| format!("Total 7\n{filler}It ends in May.\n{filler}{last}");

    let agreed = project.job("label", text("Total 7"));
    assert_eq!(
        (&agreed["result"], agreed.get("review")),
        (&json!({"total": 7, "clause": "It ends in May."}), None)
    );
    assert_eq!(agreed["quotes"]["/clause"]["start"], text("").find("It ends").unwrap());
    let conflict = json!([{"field": "/total", "reason": "conflict"}]);
    assert_eq!(project.job("label", text("Total 8"))["review"], conflict);
    let stored = project.feed(&["run", "label"], text("Total 8")).json();
    assert_eq!((&stored["review"], &stored["reused"]), (&conflict, &json!(true)));
    assert_failed(
        &project.job("label", filler.repeat(2)),
        "result_invalid",
        "the merged result of",
    );
}

#[test]
fn a_bound_counts_conflicts_or_else_they_fail_their_job() {
    let (project, _server) = Project::with_socket_model(|request| {
        model::says(request, json!({"signed": model::user_text(request).contains("Signed")}))
    });
    let schema = json!({"properties": {"signed": {"type": "boolean"}}, "required": ["signed"]});
    project.write("schema.json", schema.to_string()).append("max_bits = 6\n");
    project.edit("name = 'model-1'", "name = 'model-1'\ncontext = 1000");
    let text = format!("{}Signed", "Some words that say nothing.\n\n".repeat(200));
    assert_eq!(project.job("label", &text)["review"], json!([{"reason": "conflict"}]));
    project.edit("max_bits = 6", "max_bits = 5");
    assert_eq!(code(&project.job("label", &text)), "result_invalid");
}

#[test]
fn a_schema_that_bounds_the_reply_lowers_its_cap_unless_the_operator_has_set_one() {
    let (project, server) =
        Project::with_socket_model(|request| model::says(request, json!({"kind": "bug"})));
    let cap = |fields: &str, more: &[&str]| {
        project
            .feed(&[&["extract", "--fresh", "--fields", fields], more].concat(), "It crashes.")
            .expect(0);
        server.requests().pop().unwrap().json()["max_tokens"].as_u64().unwrap()
    };
    assert!((2048..2200).contains(&cap("kind:bug|billing", &[])));
    assert_eq!(
        [cap("kind", &[]), cap("kind:bug|billing", &["--max-output-tokens", "3000"])],
        [4096, 3000]
    );
    project.edit("name = 'model-1'", "name = 'model-1'\neffort = 'none'");
    assert!((20..100).contains(&cap("kind:bug|billing", &[])));
}

#[test]
fn a_server_that_names_no_provider_is_asked_for_its_context_once_it_has_refused_a_prompt() {
    let (project, server) = with_statement(30, |request| match small_model(request) {
        Reply::Http { status: 200, .. } if request.method == "POST" => {
            model::says(request, json!({"bank": null}))
        }
        other => other,
    });
    project.write("short.pdf", statement::pdf(3, 50));
    let extract =
        |file| code(&project.call(&["extract", "--fields", "bank", file]).json()).to_owned();
    assert_eq!((extract("short.pdf"), server.request_count()), ("ok".into(), 1));
    assert_eq!(extract("statement.pdf"), "ok");
    let methods = Vec::from_iter(server.requests().into_iter().map(|request| request.method));
    assert_eq!(methods[1..4], ["POST", "GET", "POST"]);
    assert_eq!(project.micro_usd_spent(), (methods.len() as u64 - 2) * BILLED);
}

#[test]
fn the_limits_are_options_and_each_refusal_names_its_own() {
    let (project, server) = with_statement(30, small_model);
    for (option, value) in [("--max-input", "10KiB"), ("--max-parts", "2")] {
        assert_failed(
            &extract(&project, &[option, value]).expect(3).json(),
            "input_too_large",
            option,
        );
    }
    assert!(asked(&server).is_empty());
    let refused =
        extract(&project, &["--context", "900000", "--max-output-tokens", "90000"]).json();
    assert_failed(&refused, "input_too_large", "--context");
}

/// Promise O5.
#[test]
fn the_replies_to_parts_are_erased_with_their_job() {
    let (project, server) = with_statement(30, small_model);
    let is_stored = || {
        let files = project.path("data").read_dir().unwrap().flatten();
        let mut files = files.flat_map(|file| std::fs::read(file.path()));
        files.any(|bytes| String::from_utf8_lossy(&bytes).contains("Acme 200"))
    };
    extract(&project, &[]).expect(0);
    let parts = asked(&server).len();
    assert!(is_stored());
    project.call(&["jobs", "prune", "--older-than", "0s"]).expect(0);
    assert!(!is_stored());
    extract(&project, &[]).expect(0);
    assert_eq!(asked(&server).len(), 2 * parts);
}
