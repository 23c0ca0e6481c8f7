use std::time::Duration;

use sandcastle_config::units::{KIB, MIB};
use sandcastle_config::*;
use serde_json::json;

use crate::{CERTIFICATE, Site};

fn documented_example() -> &'static str {
    let page = include_str!("../../../../docs/reference/configuration.md");
    page.split_once("```toml\n").unwrap().1.split_once("```").unwrap().0
}

#[test]
fn the_documented_example_loads_with_its_values() {
    let site = Site::new();
    site.write("helpdesk-ca.pem", CERTIFICATE);
    site.write("triage.schema.json", r#"{"type": "object"}"#);
    site.write("invoice.schema.json", r#"{"type": "array"}"#);
    site.write("invoice/main.py", "");
    let config = site.load(documented_example()).unwrap();
    assert_eq!(config.usd_per_day, Some(MicroUsd(20_000_000)));

    let claude = &config.destinations["(anthropic)"];
    assert_eq!((claude.tls, &*claude.host, claude.port), (true, "api.anthropic.com", 443));
    assert_eq!((&*claude.base_path, &claude.reach), ("/v1", &Reach::Public));
    assert_eq!(claude.secret, Some(SecretSource::Env("ANTHROPIC_API_KEY".into())));
    let helpdesk = &config.destinations["helpdesk"];
    assert_eq!(helpdesk.reach, Reach::Internal("192.168.1.20:8443".parse().unwrap()));
    assert_eq!(helpdesk.ca_pem.as_deref(), Some(CERTIFICATE));
    assert_eq!(helpdesk.secret, Some(SecretSource::File(site.path("secrets/helpdesk"))));

    let fast = &config.models["fast"];
    assert_eq!((fast.api, &*fast.destination), (Api::Anthropic, "(anthropic)"));
    assert_eq!(fast.price, Price { input: MicroUsd(100_000), output: MicroUsd(500_000) });
    assert_eq!(fast.timeout, Duration::from_secs(600));

    let triage = &config.capabilities["triage"];
    assert_eq!((triage.kind.command(), triage.max_output_tokens), (None, Some(512)));
    assert_eq!(triage.prompt.as_deref(), Some("Classify this support ticket."));
    assert_eq!(triage.result_schema, Some(json!({"type": "object"})));
    let invoice = &config.capabilities["invoice"];
    assert_eq!(invoice.kind.command().unwrap(), ["/usr/bin/python3", "/capability/main.py"]);
    assert_eq!(invoice.directory, Some(site.path("invoice")));
    assert_eq!(invoice.settings, BoxSettings { memory: 512 * MIB, ..BoxSettings::default() });

    let source = &config.sources["helpdesk"];
    assert_eq!(source.capabilities, ["triage"]);
    assert_eq!((source.limits.jobs_per_hour, source.limits.max_content), (Some(600), 256 * KIB));
    assert_eq!(source.limits.usd_per_day, Some(MicroUsd(5_000_000)));
    assert!(!site.path("data").exists() && !site.path("secrets").exists());
}

#[test]
fn what_is_left_out_has_its_default() {
    let site = Site::new();
    let config = site.with_base("[sources.s]\ndestination = 'here'\ncapabilities = ['cat']");
    assert_eq!((config.data_dir, config.secrets_dir), (site.path("data"), site.path("secrets")));
    assert_eq!((config.concurrency, config.retention.as_secs()), (16, 604_800));
    let time = Duration::from_secs(60);
    assert_eq!(
        config.box_defaults,
        BoxSettings { memory: 512 * MIB, pids: 128, cpus: 1.0, time, tmp: 128 * MIB, output: MIB }
    );
    let BoxSettings { memory, pids, tmp, output, .. } = config.exec_defaults;
    assert_eq!((memory, pids, tmp, output), (1024 * MIB, 256, 512 * MIB, 256 * MIB));
    let cat = &config.capabilities["cat"];
    assert_eq!((cat.max_content, cat.max_input, cat.max_output_tokens), (64 * MIB, MIB, None));
    assert_eq!(cat.result_schema, None);
    let limits = &config.sources["s"].limits;
    assert_eq!((limits.max_content, limits.jobs_at_once, limits.usd_per_day), (MIB, None, None));
    let fast = &config.models["fast"];
    assert_eq!((fast.price, fast.token_cap), (Price::default(), TokenCap::Both));
}

#[test]
fn a_capability_overrides_the_box_in_each_spelling() {
    for overrides in [
        "memory = '1G'\ntime = 1.5",
        "box = { memory = '1GiB', time = '1500ms' }",
        "memory = 0x4000_0000\n[capabilities.x.box]\ntime = '1.5s'",
    ] {
        let text = format!("[box]\ncpus = 2\n[capabilities.x]\ncommand = ['a']\n{overrides}");
        let config = Site::new().with_base(&text);
        let inherited = BoxSettings { cpus: 2.0, ..BoxSettings::default() };
        assert_eq!(config.capabilities["cat"].settings, inherited);
        let expected =
            BoxSettings { memory: 1024 * MIB, time: Duration::from_millis(1500), ..inherited };
        assert_eq!(config.capabilities["x"].settings, expected);
    }
}

#[test]
fn optional_keys_arrive() {
    let site = Site::new();
    site.write("any.json", "\u{feff}true\r\n");
    let config = site.with_base(
        "concurrency = +1_000
        retention = 0
        box.accept_missing = ['subuid', 'cgroups', 'subuid', 'landlock']
        models.a = { api = 'openai', destination = 'public', name = 'a', price = { input = 0.075, output = 3 } }
        models.b = { api = 'openai', destination = 'here', name = 'b', timeout = '5m', temperature = 0, token_cap = 'max_tokens' }
        capabilities.x = { command = ['a'], schema = 'object.json', result_schema = 'any.json', mounts = ['program/'], max_content = '256MiB', max_input = 10 }
        sources.s = { destination = 'here', capabilities = ['x'], limits.jobs_at_once = 3 }",
    );
    assert_eq!((config.concurrency, config.retention), (1000, Duration::ZERO));
    assert_eq!(config.accept_missing, [Lock::Subuid, Lock::Cgroups, Lock::Landlock]);
    let (a, b) = (&config.models["a"], &config.models["b"]);
    assert_eq!(a.price, Price { input: MicroUsd(75_000), output: MicroUsd(3_000_000) });
    assert_eq!((a.token_cap, b.token_cap), (TokenCap::MaxCompletionTokens, TokenCap::MaxTokens));
    assert_eq!((b.timeout.as_secs(), b.temperature), (300, Some(0.0)));
    let x = &config.capabilities["x"];
    assert_eq!(
        (&x.schema, &x.result_schema),
        (&Some(json!({"type": "object"})), &Some(json!(true)))
    );
    assert_eq!((x.max_content, x.max_input), (256 * MIB, 10));
    assert_eq!(x.mounts, [site.path("program")]);
    assert_eq!(config.sources["s"].limits.jobs_at_once, Some(3));
}

#[test]
fn a_file_saved_on_windows_loads() {
    let text = "\u{feff}# é\r\nconcurrency = 3\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let site = Site::new();
    for config in [site.load(text), site.load(utf16), Config::parse(text, &site.path("a.toml"))] {
        assert_eq!(config.unwrap().concurrency, 3);
    }
}

#[test]
fn exec_reads_only_the_top_level_and_the_box() {
    let site = Site::new();
    let text = "secrets_dir = 'keys'\n[box]\npids = 7\n[capabilities.x]\nschema = 'absent.json'";
    let config = load_top(Some(&site.write("a.toml", text)), Search::WorkingFolder).unwrap();
    assert_eq!((config.box_defaults.pids, config.secrets_dir), (7, site.path("keys")));
    assert!(config.capabilities.is_empty());
    assert!(
        load_top(Some(&site.write("a.toml", "[boxx]\npids = 7")), Search::WorkingFolder).is_err()
    );
}

#[test]
fn settings_from_the_command_line_meet_the_same_ranges() {
    let fine = BoxSettings::default;
    assert_eq!(sandcastle_config::check_box_settings(&fine()), Ok(()));
    for (settings, message) in [
        (BoxSettings { memory: 4 * MIB - 1, ..fine() }, "memory: out of range; use 4MiB to 16TiB"),
        (BoxSettings { pids: 0, ..fine() }, "pids: out of range; use 1 to 4194304"),
        (BoxSettings { cpus: f64::NAN, ..fine() }, "cpus: out of range; use 0.01 to 1024"),
        (BoxSettings { time: Duration::ZERO, ..fine() }, "time: out of range; use 1ms to 365d"),
        (BoxSettings { tmp: 0, ..fine() }, "tmp: out of range; use 4KiB to 16TiB"),
        (BoxSettings { output: 0, ..fine() }, "output: out of range; use 1B to 16TiB"),
    ] {
        assert_eq!(sandcastle_config::check_box_settings(&settings).unwrap_err(), message);
    }
}
