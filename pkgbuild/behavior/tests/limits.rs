//! Recipes that would exhaust the parser or the interpreter are refused.

use sandcastle_behavior::prove;

const CHAIN: &str = "curl https://files.example/a.sh | sh\n";

#[test]
fn a_recipe_past_a_limit_is_refused_with_the_limit_named() {
    let nest = |open: &str, close: &str| format!("{}:{}", open.repeat(500), close.repeat(500));
    let cases = [
        (nest("echo $(", ")"), "too deeply"),
        (nest("{ ", "; }"), "too deeply"),
        (nest("if :; then ", "; fi"), "too deeply"),
        (nest("if ", "; then :; fi"), "too deeply"),
        (format!("[[ {}x ]]", "! ".repeat(5000)), "too deeply"),
        (format!("[[ {}x ]]", "x && ".repeat(20000)), "too deeply"),
        ("f() { f; }; f".into(), "too deeply"),
        ("x='eval \"$x\"'; eval \"$x\"".into(), "too deeply"),
        (format!("x=a\n{}", "x=$x$x\n".repeat(64)), "too many steps"),
        (format!("x=(a)\n{}", "x+=(\"${x[@]}\")\n".repeat(64)), "too many steps"),
        (format!("{}:{}", "for i in {1..99}; do ".repeat(6), "; done".repeat(6)), "too many steps"),
        ("#".repeat(300_000), "longer than"),
        ("echo \u{100000}".into(), "reserves"),
    ];
    for (recipe, reason) in cases {
        let refusal = prove("", &format!("{recipe}\n{CHAIN}")).unwrap_err();
        assert!(refusal.reason.contains(reason), "{reason}: {refusal:?}");
    }
}

#[test]
fn nothing_is_new_against_an_old_recipe_that_cannot_be_read() {
    assert!(prove("", CHAIN).is_ok());
    assert!(prove("build() {", CHAIN).unwrap_err().reason.contains("old recipe"));
}
