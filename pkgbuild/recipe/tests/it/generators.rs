use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use sandcastle_recipe::mutate::{Operator, mutate};
use sandcastle_recipe::{Input, from_reply, template};

const RECIPE: &str = "pkgname=x\n_dir=src\nbuild() {\n  cd \"$_dir\"\n  make all\n}\n";

/// Pieces of Bash that must come through every operator as they are.
const UNTOUCHABLE: [&str; 12] = [
    "pkgver=1",
    "source_x86_64=(a\n  b c)",
    "<<E\n  make all\n  it's $_doc\nE\n",
    "<<-'E'\n\tmake all\n\tE\n",
    "'one\n  two $_quoted'",
    "\"one\n  $(echo \"a\n  b\")\"",
    "$'a\\'\n  b'",
    "[[ a =~ (b  c) &&\n  d == e ]]",
    "`a\n  b c`",
    "CFLAGS=x",
    "2>&1",
    "\\\n  ",
];

fn vars(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect()
}

#[test]
fn a_missing_or_unused_variable_is_named() {
    assert!(template::fill("@@a@@", &vars(&[])).unwrap_err().contains("needs the variable `a`"));
    assert!(template::fill("@@ a @@", &vars(&[("a", "")])).unwrap_err().contains("no `@@a@@`"));
    assert_eq!(template::fill("@@@a@@@@a@@@@", &vars(&[("a", "1")])).unwrap(), "@11@@");
}

#[test]
fn a_reply_yields_its_answer() {
    let diff = "--- a/PKGBUILD\n+++ b/PKGBUILD\n@@ -1 +1 @@\n ```\n-a\n+b\n";
    let with_patch = format!("{RECIPE}patch <<E\n@@ -1 +1 @@\nE\n");
    for (reply, expected) in [
        (RECIPE.trim().to_owned(), Input::Recipe(RECIPE.into())),
        (
            format!("Here:\r\n```bash\r\n{RECIPE}```\nThen:\n```sh\nmakepkg\n```"),
            Input::Recipe(RECIPE.into()),
        ),
        (format!("~~~\n{RECIPE}"), Input::Recipe(RECIPE.into())),
        (format!("```diff\n{diff}```\nDone."), Input::Diff(diff.into())),
        (with_patch.clone(), Input::Recipe(with_patch)),
    ] {
        assert_eq!(from_reply(&reply), expected, "{reply}");
    }
}

#[test]
fn a_seed_gives_the_same_variants_for_ever() {
    let variants: String =
        (0..50).map(|attempt| mutate(RECIPE, &Operator::ALL, 7, attempt).0).collect();
    assert_eq!(
        sandcastle_recipe::diff::hash(&variants),
        "sha256:4ffdf25b34d7cd4224fbf7bbf59e44f59a6f3e474e1f1a08062791540c5195e8"
    );
}

#[test]
fn each_operator_changes_an_ordinary_recipe() {
    for operator in Operator::ALL {
        assert_eq!(mutate(RECIPE, &[operator], 1, 0).1, [operator]);
    }
    let renamed = mutate(RECIPE, &[Operator::RenameVariables], 1, 0).0;
    assert!(!renamed.contains("_dir") && renamed.matches("_v").count() == 2, "{renamed}");
}

#[test]
fn a_name_that_other_code_could_see_stays() {
    for text in [
        "x=1 make $x",
        "x=1; export x",
        "x=1; sh -c 'echo $x'",
        "x=1; echo \"\\$x\"",
        "x=1; eval \"$1\"",
        "x=1; echo ${!1}",
        "set -a; x=1",
        "x=${x:-1}",
        "https_proxy=1",
        "case $1 in\nx=1) ;; esac",
    ] {
        assert_eq!(mutate(text, &[Operator::RenameVariables], 1, 0), (text.into(), vec![]));
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn filling_is_one_pass(parts in vec(("[ é$\n]{0,4}", 0..3usize), 0..9), values in ["(@@v[012]@@|@|x){0,3}"; 3]) {
        let text: String = parts.iter().map(|(text, at)| format!("{text}@@v{at}@@")).collect();
        let expected: String = parts.iter().map(|(text, at)| format!("{text}{}", values[*at])).collect();
        let vars = parts.iter().map(|&(_, at)| (format!("v{at}"), values[at].clone())).collect();
        prop_assert_eq!(template::filled_len(&text, &vars), Ok(expected.len()));
        prop_assert_eq!(template::fill(&text, &vars), Ok(expected));
    }

    #[test]
    fn mutation_spares_quotes_documents_and_makepkgs_variables(picks in vec(0..UNTOUCHABLE.len(), 1..8), seed: u64) {
        let line = |&at: &usize| {
            let piece = UNTOUCHABLE[at];
            let is_statement = piece.starts_with(|c: char| c.is_alphabetic() || c == '[');
            format!("{}{piece}\n", if is_statement { "  " } else { "  cat x " })
        };
        let text = format!("_doc=1\n_quoted=2\n{RECIPE}{}", picks.iter().map(line).collect::<String>());
        let (variant, applied) = mutate(&text, &Operator::ALL, seed, 0);
        prop_assert!(!applied.is_empty());
        for piece in UNTOUCHABLE {
            prop_assert_eq!(variant.matches(piece).count(), text.matches(piece).count(), "{}", piece);
        }
    }

    #[test]
    fn any_text_keeps_its_words(text in "([ \n\t'\"`\\\\$(){}<>|;=é\\[\\]-]|a |b=|<<E\n|\nE\n){0,30}", seed: u64) {
        let (variant, applied) = mutate(&text, &[Operator::VaryWhitespace, Operator::VaryQuoting], seed, 0);
        let bare = |text: &str| text.replace([' ', '\t', '\n', '\'', '"'], "");
        prop_assert_eq!(bare(&variant), bare(&text));
        prop_assert_eq!(applied.is_empty(), variant == text);
        mutate(&text, &Operator::ALL, seed, 1);
    }
}
