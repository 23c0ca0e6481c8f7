use super::*;
use crate::repository::{Source, this_checkout};

const TEST: &str = "/// Promise B5.\n#[test]\nfn limited() {}";
const ROW: &str = "| B5 | U | `crates/a.rs` |  |  |\n";

fn cite(path: &str, text: &str) -> Vec<Citation> {
    let source = Source { path: path.into(), text: text.into() };
    if path.ends_with(".sh") {
        citations::in_script(&source)
    } else {
        citations::in_rust(&source).unwrap()
    }
}

fn faults(page: &str, text: &str) -> String {
    compare(page, &cite("crates/a.rs", text)).join("\n")
}

#[test]
fn the_page_and_the_tests_agree() {
    let findings = check(&this_checkout()).unwrap();
    assert!(findings.is_empty(), "\n{}", findings.join("\n"));
}

#[test]
fn the_matrix_and_the_threat_model_name_the_same_promises() {
    let read = |page| repository::read(&this_checkout().join(page)).unwrap();
    let (matrix, model) = (read(PAGE), read("docs/security/promises.md"));
    let rows: BTreeSet<_> = matrix.lines().filter_map(Row::parse).map(|row| row.id).collect();
    let first_cells = model.lines().filter_map(|line| Some(line.split('|').nth(1)?.trim()));
    let stated = first_cells.filter(|cell| cell.ends_with(|c: char| c.is_ascii_digit()));
    assert_eq!(rows, stated.collect());
    assert!(rows.contains("B0"));
}

#[test]
fn a_level_without_a_proof_fails() {
    assert_eq!(faults(ROW, TEST), "");
    let page = ROW.replace(" U ", " U V ");
    assert_eq!(faults(&page, TEST), "docs/security/matrix.md: B5 has no proof at level V");
}

#[test]
fn a_citing_file_that_the_page_omits_fails() {
    assert!(
        faults("| B5 | U | | | |", TEST)
            .starts_with("docs/security/matrix.md: B5 omits crates/a.rs")
    );
}

#[test]
fn a_listed_file_that_does_not_cite_the_id_fails() {
    assert_eq!(
        faults("| B5 | U | `crates/a.rs`<br>`crates/b.rs` | | |", TEST),
        "docs/security/matrix.md: B5 lists crates/b.rs, which does not cite it at level U"
    );
}

#[test]
fn a_cited_id_that_the_page_lacks_fails() {
    assert_eq!(
        faults(ROW, &TEST.replace("Promise B5", "Promises B5 and Z9")),
        "crates/a.rs:1: cites Z9, which docs/security/matrix.md lacks"
    );
}

#[test]
fn a_row_that_is_doubled_or_needs_no_known_level_fails() {
    assert!(faults(&ROW.repeat(2), TEST).contains("has two rows"));
    for needs in [" ", " UI "] {
        assert!(faults(&ROW.replace(" U ", needs), TEST).contains("must need some of"));
    }
}

#[test]
fn only_what_runs_is_a_proof() {
    for text in [TEST.replace("#[test]", ""), TEST.replace("#[test]", "#[test] #[ignore]")] {
        let said = faults(ROW, &text);
        assert!(said.contains("no proof at level U") && said.contains("is not run"), "{said}");
    }
    assert_eq!(faults(ROW, &TEST.replace("#[test]", r#"#[test] #[ignore = "slow"]"#)), "");
    for text in [TEST.replace("///", "//"), format!("const TEXT: &str = {TEST:?};")] {
        assert!(cite("crates/a.rs", &text).is_empty());
    }
    let attacks = "crates/verify/src/attacks/a.rs";
    assert!(!cite(attacks, "/// Promise B5.\nconst A: fn() = a;")[0].is_proof);
}

#[test]
fn citations_are_read_in_each_form_and_place() {
    let property =
        "proptest! {\n/// Promises B1, B2 and\n/// B4: not N1.\n#[test] fn f(x in 0..9) {} }";
    for (path, text, expected) in [
        ("crates/gate/src/a.rs", property, "B1 U, B2 U, B4 U"),
        ("pkgbuild/plan/tests/it/a.rs", TEST, "B5 U"),
        ("crates/sandcastle/tests/it/a.rs", TEST, "B5 I"),
        ("crates/verify/src/attacks/a.rs", "/// Promise B5.\npub(super) fn a() {}", "B5 I"),
        ("scripts/guest/a.sh", "  # Promises A1 and O2.\necho Promise B5.", "A1 V, O2 V"),
    ] {
        let proofs = cite(path, text).into_iter().filter(|it| it.is_proof);
        let found: Vec<_> = proofs.map(|it| format!("{} {}", it.id, level(&it.file))).collect();
        assert_eq!(found.join(", "), expected);
    }
}

#[test]
fn writing_renews_the_files_and_keeps_the_levels_and_the_prose() {
    let page = "Prose.\n| B5 | U V | `crates/gone.rs` | | `scripts/guest/gone.sh` |\n";
    assert_eq!(
        renew(page, &cite("crates/a.rs", TEST)),
        "Prose.\n| B5 | U V | `crates/a.rs` |  |  |\n"
    );
}
