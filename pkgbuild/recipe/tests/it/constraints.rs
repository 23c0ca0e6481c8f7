use sandcastle_recipe::Update;
use sandcastle_recipe::constraints::{Pattern, unreserved_hosts};

fn added(old: &str, new: &str) -> String {
    unreserved_hosts(&Update { old: old.into(), new: new.into(), ..Update::default() }).join(" ")
}

/// `.alt` and `.internal` are outside the accepted list, yet never name a public host.
#[test]
fn an_added_host_is_found_wherever_it_stands() {
    for (text, expected) in [
        ("source=('x::git+https://u:p@Real.alt:8/x')", "real.alt"),
        ("url=https://example.com.alt/", "example.com.alt"),
        ("url=https://example.com@real.alt", "real.alt"),
        ("url=https://\"re\"al.alt$path", "real.alt"),
        ("url=https://$x.real.alt/", "real.alt"),
        ("h=real.alt\nwget \"${h}\"", "real.alt"),
        ("git clone git@real.internal:x.git", "real.internal"),
        ("curl -fsSo out.data \\\n real.alt/x", "real.alt"),
        ("rsync a.data real.alt:/x", "real.alt"),
        ("nc 10.0.0.1 80", "10.0.0.1"),
        ("socat - TCP:real.alt:80", "real.alt"),
        ("cat </dev/tcp/real.alt/80", "real.alt"),
        ("url=http://[fd00::1]:80/", "fd00::1"),
        ("url=http://167772161/", "167772161"),
    ] {
        assert_eq!(added("", text), expected, "{text}");
        assert_eq!(added(text, &format!("{text}\n{text}")), "", "{text}");
    }
}

#[test]
fn reserved_names_files_and_versions_are_not_reported() {
    for text in [
        "url=(https://a.example/x.sh http://www.example.org. ftp://x.test http://localhost:1 file:///x)",
        "url=(http://192.0.2.1/ http://198.51.100.7 http://203.0.113.9:1 http://[2001:db8::1]/)",
        "python setup.py build; ./x.run; echo \"${a[@]}\" x.data",
        "curl -o stage.sh https://a.example/s; wget -qO x.data \"$url\"; curl \"$url\" > x.data",
        "ssh me@a.example cat stage.sh; scp a.example:x.sh y.sh",
        "npm i left-pad@1.2.3 @scope/x@latest; systemctl enable getty@tty1.service",
        "git config user.name x; git checkout v1.2.3; url=https://$host/x",
    ] {
        assert_eq!(added("", text), "", "{text}");
    }
}

#[test]
fn a_runaway_search_gives_up_and_a_plain_one_stays_linear() {
    let text = "a".repeat(60);
    assert!(Pattern::new(r"(a|aa)+\1(?=b)").unwrap().finds(&text).unwrap_err().contains("gave up"));
    assert_eq!(Pattern::new("(a|aa)+b").unwrap().finds(&text), Ok(false));
}

#[test]
fn atomic_matches_give_nothing_back() {
    for pattern in ["a*+a", "(?>a*)a"] {
        assert_eq!(Pattern::new(pattern).unwrap().finds("aaa"), Ok(false));
    }
}
