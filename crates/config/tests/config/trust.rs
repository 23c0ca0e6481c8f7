use sandcastle_config::{Approvals, Config};

const FILE: &str = "[destinations.d]\nurl = 'https://api.example/v1'\nsecret = { env = 'KEY' }
[destinations.e]\nurl = 'https://other.example/v1'
[models.m]\napi = 'openai'\ndestination = 'd'\nname = 'n'\nprice = { input = 1, output = 1 }
[capabilities.c]\ncommand = ['a']\nmodel = 'm'\nprompt = 'p'\nschema = 'a.json'\n";

/// Promise C1.
#[test]
fn a_changed_grant_needs_approval_and_a_changed_prompt_schema_or_limit_does_not() {
    let (folder, own) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let outside = own.path().join("c.json");
    for schema in [folder.path().join("a.json"), folder.path().join("b.json"), outside.clone()] {
        std::fs::write(schema, r#"{"type": "string"}"#).unwrap();
    }
    let (file, approvals) =
        (folder.path().join("sandcastle.toml"), Approvals::in_folder(own.path()));
    let grants = |text: &str| Config::parse(text, &file).unwrap().grants();
    approvals.approve(&file, &grants(FILE)).unwrap();
    for (from, to, needs_approval) in [
        ("'p'", "'another prompt'\nmemory = '1GiB'\nmax_output_tokens = 9", false),
        ("a.json", "b.json", false),
        ("[destinations.d]", "usd_per_day = 9\nretention = '1d'\n[destinations.d]", false),
        ("[destinations.e]\nurl = 'https://other.example/v1'", "", false),
        ("api.example", "evil.example", true),
        ("/v1'\nsecret", "/v2'\nsecret", true),
        ("secret =", "local = '127.0.0.1:9'\nsecret =", true),
        ("secret =", "headers.a = 'b'\nsecret =", true),
        ("secret =", "query.a = 'b'\nsecret =", true),
        ("secret =", "secret_header = 'a'\nsecret =", true),
        ("'KEY'", "'OTHER_KEY'", true),
        ("destination = 'd'", "destination = 'e'", true),
        ("['a']", "['a', 'b']", true),
        ("'p'", "'p'\nmounts = ['/usr']", true),
        ("a.json", outside.to_str().unwrap(), true),
        ("[destinations.d]", "data_dir = 'elsewhere'\n[destinations.d]", true),
        ("[destinations.d]", "metrics_file = '.profile'\n[destinations.d]", true),
        ("[destinations.d]", "[box]\naccept_missing = ['subuid']\n[destinations.d]", true),
        ("[models.m]", "[sources.s]\ndestination = 'e'\ncapabilities = ['c']\n[models.m]", true),
    ] {
        let lacking = approvals.lacking(&file, grants(&FILE.replace(from, to)));
        assert_eq!(!lacking.is_empty(), needs_approval, "{to}: {lacking:?}");
    }
    let elsewhere = own.path().join("sandcastle.toml");
    assert_eq!(approvals.lacking(&elsewhere, grants(FILE)), grants(FILE));
}
