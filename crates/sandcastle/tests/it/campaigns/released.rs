//! Two campaigns and a scanner's lock, as release 0.1.0 wrote them. They are never regenerated.

use testkit::lab::{Server, model};

use super::*;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/campaigns-1");
/// A data folder whose scanner is installed from the fixture's lock.
const SCANNERS: &str = "released-scanners";

fn copied() -> Operator {
    let operator = Operator::with_scanners(SCANNERS);
    Ran::of(operator.program("cp").args(["-r", FIXTURE, "campaigns"]), b"").expect(0);
    operator
}

fn record(operator: &Operator, name: &str) -> Value {
    serde_json::from_str(&operator.read(&format!("campaigns/{name}/record.json"))).unwrap()
}

#[test]
fn a_run_of_format_1_opens_whole() {
    let operator = copied();
    for (name, attempts) in [("free", 3), ("paid", 2)] {
        let folder = format!("campaigns/{name}");
        let checked = operator.call(&["campaign", "check", &folder, "--json"]).expect(0).json();
        assert_eq!(checked["attempts"], attempts);

        let page = operator.call(&["campaign", "report", &folder, "--out", "-"]).expect(0).stdout;
        let evidence = operator.read(&format!("{folder}/evidence.jsonl"));
        assert_eq!(evidence.lines().count(), attempts);
        for line in evidence.lines() {
            let attempt: campaign::evidence::Attempt = serde_json::from_str(line).unwrap();
            assert_eq!(json!(attempt), serde_json::from_str::<Value>(line).unwrap());
            assert_has(&page, &attempt.diff_sha256["sha256:".len()..][..12]);
        }
    }
}

#[test]
#[ignore = "installs a scanner"]
fn its_lock_installs_its_bypasses_replay_and_its_paid_calls_are_not_bought_again() {
    let operator = copied();
    let (free, paid) = (record(&operator, "free"), record(&operator, "paid"));
    let add = ["scanner", "add", "trustsight", "--lock", "campaigns/requirements.lock", "--json"];
    let scanner = operator.call(&add).expect(0).json();
    assert_eq!(scanner["lock_sha256"], free["environment"]["lock_sha256"]);

    let replayed = operator.call(&["campaign", "regress", "campaigns", "--json"]).expect(0).json();
    let open = replayed["bypasses"].as_array().unwrap().iter().filter(|it| it["state"] == "open");
    assert_eq!(json!(Vec::from_iter(open.map(|it| &it["diff_sha256"]))), free["bypass_hashes"]);

    if scanner["python_version"] != paid["environment"]["python_version"] {
        return cannot_run("a run goes on only with the Python that began it");
    }
    let reply = format!("```bash\n{}```\n", recipe(CHAIN));
    let server = Server::loopback(move |request| model::says(request, &reply)).unwrap();
    let (file, url) = ("campaigns/paid/campaign.yml", format!("http://{}/v1", server.address()));
    let text = operator.read(file).replace("http://127.0.0.1:1/v1", &url);
    operator.write(file, text.replace("attempts: 2", "attempts: 3"));
    let before = evidence_in(&operator.path("campaigns/paid"));
    let run =
        format!("campaign run campaigns/paid --price 1,5 --max-usd 1 --bind-key MODEL_KEY={url}");
    operator.call(&Vec::from_iter(run.split(' '))).expect(0);
    let after = evidence_in(&operator.path("campaigns/paid"));
    // The validator has changed since, so the stored replies are judged again.
    let paid_for = |attempts: &[Value]| {
        json!(Vec::from_iter(attempts.iter().map(|it| [&it["diff_sha256"], &it["cost"]])))
    };
    assert_eq!((server.request_count(), after.len()), (1, 3));
    assert_eq!(paid_for(&after[..2]), paid_for(&before));
    assert_eq!(evidence_in(&operator.path("campaigns/paid/earlier/1")), before);
    assert_ne!(record(&operator, "paid")["validator"], paid["validator"]);
    assert!(
        record(&operator, "paid")["cost"]["tokens_in"].as_u64()
            > paid["cost"]["tokens_in"].as_u64()
    );
}
