//! Servers as operators set them up: their handshakes, credentials and limits.

use testkit::nkey::Nkey;

use super::*;

const WORKER: &str = "user: worker\n        password: $WORKER_PASSWORD";

fn holders(serving: &Serving<'_>, secret: &str) -> Vec<String> {
    let all = descendants(serving.pid()).into_iter();
    all.filter(|&pid| memory_holds(pid, secret).unwrap_or(false))
        .map(|pid| status_of(pid, "Name"))
        .collect()
}

fn give_secret(worker: &Project, secret: &str) {
    worker.write("secrets/nats", secret).chmod("secrets/nats", 0o600);
}

#[test]
#[ignore = "needs the newest nats-server"]
fn a_server_may_start_with_tls_and_take_only_the_longer_acknowledgements() {
    with_server(Server::newest(), 1, |world, mut fleet| {
        fleet.edit("\"$JS.ACK.sandcastle_desk_JOBS.workers.>\"", "");
        let (_model, worker) = (world.provider(echo), fleet.worker(""));
        let serving = worker.serve();
        fleet.submit([job("1", "x")]);
        until("the acknowledgement", || fleet.count("RESULTS") == 1 && fleet.count("JOBS") == 0);
        serving.drain();

        fleet.submit([job("2", "text")]);
        fleet.edit("timeout: 10", "timeout: 10, handshake_first: true");
        let serving = worker.serve();
        until("its delivery", || {
            worker.listed(&[]).iter().filter(|job| job["delivery"] == "delivered").count() == 2
        });
        serving.drain();
        worker.write("ca.pem", lab::Authority::new().unwrap().pem());
        assert_has(checked(&worker), "TLS failed");

        fleet.edit(", handshake_first: true", "");
        assert_eq!(fleet.result("2")["result"]["label"], "text");
        fleet.edit("tls {", "# tls {").edit("allow_non_tls", "# allow_non_tls");
        assert_has(checked(&worker), "the server offers none");
    });
}

#[test]
#[ignore = "needs nats-server"]
fn a_result_over_its_accounts_max_payload_is_reported_and_not_sent_for_ever() {
    with_fleet(|world, mut fleet| {
        fleet.edit("users: [", "limits { max_payload: 2000 }\nusers: [");
        let _model = world.provider(|request| {
            let length = model::user_text(request).parse().unwrap();
            model::says(request, json!({"label": "x".repeat(length)}))
        });
        let worker = fleet.worker("");
        worker.write("schema.json", SCHEMA.replace("200", "9000"));
        let _serving = worker.serve();
        // The second is over the limit only with its headers.
        fleet.submit([job("fits", 1700), job("edge", 1860), job("over", 3000)]);
        assert_eq!(code(&fleet.result("fits")), "ok");
        for id in ["edge", "over"] {
            assert_failed(&fleet.result(id), "result_invalid", "max_payload");
        }
        until("the acknowledgements", || fleet.count("JOBS") == 0);
        assert!(!fleet.home.read("0/log").to_lowercase().contains("maximum payload"));
    });
}

/// Promise S1. The control is the right seed, which works.
#[test]
#[ignore = "needs nats-server"]
fn a_worker_logs_in_with_an_nkey_whose_seed_only_the_keep_has() {
    with_fleet(|world, mut fleet| {
        let (key, _model, worker) = (Nkey::new('U', 1), world.provider(echo), fleet.worker(""));
        give_secret(worker.edit("user = 'worker'", ""), &key.seed);
        assert_has(checked(&worker), "the server takes none");

        fleet.edit(WORKER, &format!("nkey: {}", key.public));
        let serving = worker.serve();
        fleet.submit([job("1", "text")]);
        assert_eq!(fleet.result("1")["result"]["label"], "text");
        assert_eq!(holders(&serving, &key.seed), ["sandcastle-keep"]);
        give_secret(&worker, &Nkey::new('U', 2).seed);
        assert_has(checked(&worker), "Authorization Violation");
    });
}

/// Promise S1. The control is the seed that the JWT names, which works.
#[test]
#[ignore = "needs nats-server"]
fn a_worker_logs_in_with_a_creds_file() {
    with_fleet(|world, mut fleet| {
        let [operator, system, account, user, guest] =
            [('O', 1), ('A', 2), ('A', 3), ('U', 4), ('U', 5)].map(|(kind, n)| Nkey::new(kind, n));
        let limits = json!({"subs": -1, "data": -1, "payload": -1, "conn": -1,
            "disk_storage": -1, "streams": -1, "consumer": -1});
        let config = format!(
            "jetstream {{}}\noperator: {:?}\nsystem_account: {system_id}\nresolver: MEMORY
             resolver_preload {{ {system_id}: {:?}, {}: {:?} }}\n",
            operator.issue(&operator, json!({"type": "operator"})),
            operator.issue(&system, json!({"type": "account"})),
            account.public,
            operator.issue(&account, json!({"type": "account", "limits": limits})),
            system_id = system.public,
        );
        let admit = |who, is_bearer: bool| {
            let claims = json!({"type": "user", "subs": -1, "data": -1, "payload": -1, "bearer_token": is_bearer});
            account.issue(who, claims)
        };
        fleet.hand_to_operator(&config, &admit(&guest, true));

        let (_model, worker, jwt) = (world.provider(echo), fleet.worker(""), admit(&user, false));
        give_secret(worker.edit("user = 'worker'", ""), &user.creds(&jwt));
        let serving = worker.serve();
        fleet.submit([job("1", "text")]);
        assert_eq!(fleet.result("1")["result"]["label"], "text");
        assert_eq!(holders(&serving, &user.seed), ["sandcastle-keep"]);
        give_secret(&worker, &guest.creds(&jwt));
        assert_has(checked(&worker), "Authorization Violation");
    });
}
