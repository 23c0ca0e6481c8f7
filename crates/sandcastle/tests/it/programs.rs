//! A capability's own program, and every way in which its job can end.

use testkit::lab::{Server, model};
use testkit::*;

const ASK: &str = r#"echo '{"ask": {"system": "s", "user": "u"}}'"#;
const ASKS: &str = "model = 'm'\nschema = 'schema.json'";

/// Promise B5.
#[test]
fn each_failure_of_a_program_has_its_code_and_cause() {
    let cases = [
        (r#"echo '{"error": "no \u001b[31mgood"}' "#, "", "box_failed", "no good"),
        (
            "echo first >&2; echo last words >&2; exit 7",
            "",
            "box_failed",
            "status 7: first last words",
        ),
        (r#"echo '{"result": 1}'; exit 1"#, "", "box_failed", "status 1"),
        (
            "echo 'TypeError: the cause' >&2; seq -f '    at frame (node:internal/loader:%g)' 20 >&2; exit 1",
            "",
            "box_failed",
            "TypeError: the cause",
        ),
        ("true", "", "box_protocol", "without a result"),
        ("echo hello", "", "box_protocol", "starts: hello"),
        (r#"echo '{"result": 1, "url": "x"}' "#, "", "box_protocol", "2 fields"),
        (r#"printf '{"result": 1}\n{"result": 2}\n' "#, "", "box_protocol", "after its result"),
        (&format!("{ASK} "), "", "box_protocol", "has no model"),
        (
            r#"echo '{"result": {"label": 1}}' "#,
            "result_schema = 'schema.json'",
            "result_invalid",
            "`label` must be of type string",
        ),
        ("prlimit --pid 1 --nofile=0:0 && (true &) && sleep 60", "", "box_failed", "not permitted"),
        ("sleep 60", "time = '200ms'", "box_time", "200ms"),
        ("yes ''", "", "box_output", "1MiB"),
        ("yes >&2", "", "box_output", "1MiB"),
        ("cat /dev/zero", "", "box_output", "1MiB"),
    ];
    let project = Project::new("");
    for (index, (script, more, expected, cause)) in cases.into_iter().enumerate() {
        let name = format!("c{index}");
        let ran = project.script(&name, script, more).feed(&["run", &name], "text").expect(3);
        assert_eq!(code(&ran.json()), expected, "{ran:?}");
        assert_has(ran.stdout + &ran.stderr, cause);
    }
    project.append("[capabilities.absent]\ncommand = ['/usr/bin/absent']\n");
    assert_failed(&project.job("absent", "text"), "box_failed", "cannot start /usr/bin/absent");
}

/// Promise B5.
#[test]
#[ignore = "needs every lock"]
fn a_program_at_its_memory_limit_fails_alone() {
    let project = Project::new("");
    let script = r#"read -r job; case $job in *big*) head -c 200M /dev/zero | tail -n 1 > /dev/null;; esac; echo '{"result": 1}' "#;
    project.script("eat", script, "memory = '32MiB'");
    let ran = project.feed(&["run", "eat", "--jsonl", "-"], jsonl(["small", "big", "small"]));
    if ran.stderr.contains("`cgroups` is missing") {
        return cannot_run(&ran.stderr);
    }
    assert_eq!(ran.lines().iter().map(code).collect::<Vec<_>>(), ["ok", "box_memory", "ok"]);
}

#[test]
fn a_result_stands_with_blank_lines_no_line_end_unread_input_or_a_lingering_program() {
    let project = Project::new("");
    project.script("bare", r#"printf '\r\n\n{"result": 1}' "#, "").script(
        "lingers",
        r#"echo '{"result": 1}'; sleep 600"#,
        "",
    );
    for name in ["bare", "lingers"] {
        assert_eq!(project.job(name, vec![b'x'; 1 << 20])["result"], 1, "{name}");
    }
}

/// Promise S4.
#[test]
fn an_oversize_ask_is_never_sent() {
    let server = Server::loopback(|request| model::says(request, FITTING)).unwrap();
    let project = Project::with_local_model(&server);
    project.script("wordy", &format!("{ASK}; sleep 60"), &format!("{ASKS}\nmax_input = 1"));
    assert_failed(&project.job("wordy", "text"), "input_too_large", "has 2 bytes");
    assert_failed(
        &project.job("label", "x".repeat(2 << 20)),
        "input_too_large",
        "max_input (1MiB)",
    );
    assert_eq!(server.request_count(), 0);
    let job = jsonl(["\u{1}".repeat(60_000)]);
    assert_eq!(code(&project.feed(&["run", "label", "--jsonl", "-"], job).json()), "ok");
}

#[test]
#[ignore = "slow"]
fn the_wait_for_the_model_is_not_the_boxs_time() {
    let slow = |request: &_| {
        std::thread::sleep(std::time::Duration::from_secs(16));
        model::says(request, FITTING)
    };
    let server = Server::loopback(slow).unwrap();
    assert_eq!(
        code(&Project::with_local_model(&server).append("time = '15s'\n").job("label", "text")),
        "ok"
    );
}

#[test]
fn a_program_sees_its_directory_its_mounts_and_its_prompt() {
    let project = Project::new("");
    project.write("code/word", "a").chmod("code", 0o755).write("extra", "b");
    let script = format!(
        r#"echo "{{\"result\": \"$(cat word {})$SANDCASTLE_PROMPT$PWD\"}}""#,
        project.path("extra").display()
    );
    project.script("look", &script, "directory = 'code'\nmounts = ['extra']\nprompt = 'c'");
    assert_eq!(project.job("look", "")["result"], "abc/capability");
}
