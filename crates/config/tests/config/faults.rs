use sandcastle_config::{Config, Search, load};

use crate::Site;

#[test]
fn a_fault_names_its_line_key_and_fix() {
    let site = Site::new();
    for (text, expected) in [
        ("\n[box]\nmemroy = 1", "3: box.memroy: unknown key; did you mean `memory`?"),
        ("concurrency = '4'", "1: concurrency: expected a whole number, found a string"),
        ("concurrency = 4097", "1: concurrency: out of range; use 1 to 4096"),
        (
            "[capabilities.c]\ncommand = ['x']\nimage = 'debian:13'",
            "3: capabilities.c.image: a tag can move; pin it as NAME@sha256:DIGEST, which `podman images --digests` shows",
        ),
        (
            "box.accept_missing = [\n'subuid',\n'cgroup']",
            "3: box.accept_missing[1]: unknown value `cgroup`; did you mean `cgroups`?",
        ),
        (
            "[models.x]\napi = 'gemini'",
            "2: models.x.api: unknown value `gemini`; expected one of: anthropic, openai",
        ),
        (
            "[models.x]\napi = 'openai'\ndestination = 'pubic'",
            "3: models.x.destination: there is no [destinations.pubic]; did you mean `public`?",
        ),
        (
            "[capabilities.x]\nmodel = 'fats'\nprompt = 'p'\nschema = 'object.json'",
            "2: capabilities.x.model: there is no [models.fats]; did you mean `fast`?",
        ),
        (
            "[sources.x]\ndestination = 'here'\ncapabilities = ['cats']",
            "3: sources.x.capabilities[0]: there is no [capabilities.cats]; did you mean `cat`?",
        ),
        ("\n\n[destinations.x]", "3: destinations.x.url: missing; add url = \"https://HOST/PATH\""),
        (
            "[sources.x]\nkind = 'nats'\ndestination = 'here'",
            "3: sources.x.destination: a NATS source needs one whose url is tls://HOST[:PORT]",
        ),
        (
            "[sources.x]\nsubject = 'a'\ndestination = 'here'",
            "2: sources.x.subject: applies only to kind = \"nats\"; remove it",
        ),
        (
            "[destinations.q]\nurl = 'tls://q.example'\n[sources.x]\nkind = 'nats'\ndestination = 'q'\ncapabilities = ['cat']\nsubject = 'a.>'",
            "7: sources.x.subject: expected at most 128 letters, digits, _ and -, with single dots between them",
        ),
        (
            "[destinations.q]\nurl = 'tls://q.example,tls://r.example'",
            "2: destinations.q.url: a NATS url is one server, without a path; write it as tls://HOST[:PORT]",
        ),
        ("concurrency = 1\nconcurrency = 2", "2: not valid TOML: duplicate key"),
    ] {
        assert_eq!(site.fault(text), expected);
    }
}

#[test]
fn values_outside_their_range_are_refused() {
    let site = Site::new();
    for (key, values) in [
        ("concurrency", &["0", "-1", "99999999999999999999999999999999999999999"][..]),
        ("usd_per_day", &["-0.01", "nan", "inf"]),
        ("retention", &["'36501d'"]),
        ("box.memory", &["256", "'17TiB'"]),
        ("box.pids", &["0", "4294967297"]),
        ("box.cpus", &["0.009", "1025", "nan"]),
        ("box.time", &["0", "'366d'"]),
        ("box.tmp", &["0", "4095"]),
    ] {
        for value in values {
            site.refuses(&format!("{key} = {value}"), key, "out of range");
        }
    }
}

#[test]
fn tables_follow_their_rules() {
    let site = Site::new();
    let built_in = "model = 'fast'\nschema = 'object.json'";
    let long_prompt = format!("{built_in}\nprompt = '{}'", "a".repeat(102_401));
    for (body, key, cause) in [
        (built_in, "prompt", "missing"),
        ("model = 'fast'", "prompt", "missing"),
        ("prompt = 'p'\nmodel = 'fast'", "schema", "missing"),
        ("directory = 'program'", "directory", "built-in"),
        ("mounts = []", "mounts", "built-in"),
        (&long_prompt, "prompt", "100KiB"),
        (&format!("{built_in}\nprompt = \"a\\u0000\""), "prompt", "NUL"),
        ("command = ['a']\nmodel = 'fast'", "schema", "missing"),
        ("command = []", "command", "no program"),
        ("command = ['']", "command", "no program"),
        ("command = 'a b'", "command", "expected a list"),
        ("command = ['a', \"\\u0000\"]", "command[1]", "NUL"),
        ("command = ['a']\nmax_content = '257MiB'", "max_content", "256MiB"),
        ("command = ['a']\npids = 1\nbox.pids = 2", "box.pids", "keep one"),
        ("command = ['a']\nbox.accept_missing = []", "accept_missing", "unknown key"),
    ] {
        site.refuses(&format!("[capabilities.x]\n{body}"), key, cause);
    }
    for (body, key, cause) in [
        ("api = 'openai'", "price", "missing"),
        ("api = 'openai'\nprice.input = 1", "price.output", "missing"),
        ("api = 'anthropic'\ntemperature = 1", "temperature", "only to"),
    ] {
        site.refuses(
            &format!("[models.x]\nname = 'm'\ndestination = 'public'\n{body}"),
            key,
            cause,
        );
    }
    site.refuses("[sources.x]\ndestination = 'here'\ncapabilities = []", "capabilities", "empty");
    site.refuses("[sources]\nkind = 'http'", "sources.kind", "[sources.NAME]");
    for name in ["''", "'a b'", "'é'", &"a".repeat(65)] {
        assert!(site.fault(&format!("[sources.{name}]")).contains("not a valid name"), "{name}");
    }
}

#[test]
fn a_bad_schema_names_its_own_file() {
    let site = Site::new();
    let text = "[capabilities.x]\ncommand = ['a']\nschema = 's.json'";
    site.refuses(text, "schema", "cannot read");
    for (schema, cause) in [
        ("{\n\"type\": \"object\",\n}", "s.json:3: not valid JSON"),
        (r#"{"required": "a"}"#, "s.json: not a valid JSON Schema at /required"),
        (r#"{"$ref": "object.json"}"#, "nothing is fetched"),
        (&format!("{{}}{}", " ".repeat(256 * 1024)), "larger than the limit"),
    ] {
        site.write("s.json", schema);
        site.refuses(text, "3: capabilities.x.schema", cause);
    }
}

#[test]
fn a_secret_in_the_wrong_place_is_never_repeated() {
    let site = Site::new();
    site.write("secrets/key", "\"CANARY\"");
    for line in [
        "secret = 'CANARY'",
        "secret = CANARY",
        "secret = 'CANARY",
        "secret = 12CANARY",
        "secret = 2024-01-01CANARY",
        "secret = \"\\CANARY\"",
        "secret = ['CANARY']",
        "secret = { CANARY }",
        "secret = { CANARY = 1 }",
        "secret = { value = 'CANARY' }",
        "secret = { env = 'sk-CANARY' }",
        "secret = { env = 'A', file = 'CANARY' }",
        "secret = { file = 'a/CANARY' }",
        "api_key = 'CANARY'",
        "sk-CANARY = 1",
        "CANARY",
        "local = 'CANARY'",
        "internal = 'CANARY'",
        concat!("ca = '-----BEGIN ", "PRIVATE KEY-----CANARY'"),
        "ca = 'secrets/key'",
        "[destinations.y]\nurl = 'https://a:CANARY@b.example'",
        "[destinations.y]\nurl = 'https://b.example/?key=CANARY'",
        "[models.y]\napi = 'sk-CANARY'",
        "[capabilities.y]\ncommand = ['a']\nschema = 'secrets/key'",
    ] {
        let error = site.load(format!("[destinations.x]\nurl = 'https://a.example'\n{line}"));
        let error = error.expect_err(line);
        assert!(error.line >= Some(3), "{error}");
        assert!(!format!("{error} {error:?}").contains("CANARY"), "{error}");
    }
}

#[test]
fn a_message_cannot_steer_the_terminal() {
    let site = Site::new();
    for text in [r#""a\u001b[2J\n" = 1"#, r#"[models."\u001b[2J"]"#, r#"box.backend = "\u009b""#] {
        assert!(!site.fault(text).contains(char::is_control), "{text}");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let site = Site::new();
    let absent = load(Some(&site.path("absent.toml")), Search::SkipWorkingFolder).unwrap_err();
    assert!(absent.to_string().contains("absent.toml: cannot read the configuration"));
    assert_eq!(site.load(b"\n# caf\xe9").unwrap_err().line, Some(2));
    let huge = "#".repeat(1024 * 1024 + 1);
    for result in [site.load(&huge), Config::parse(&huge, &site.path("a.toml"))] {
        assert!(result.unwrap_err().message.contains("larger than the limit"));
    }
}
