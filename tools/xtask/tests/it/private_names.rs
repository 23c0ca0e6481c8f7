use crate::Scratch;

fn search(scratch: &Scratch, list: &str, paths: &[&str]) -> (i32, String) {
    scratch.write("../names", list);
    scratch.xtask(&[&["private-names", "--names", "../names"], paths].concat())
}

/// Promise O3. The control is another name, in the same repository.
#[test]
fn a_name_is_found_wherever_it_was_planted_and_is_not_repeated() {
    type Plant = fn(&Scratch);
    let plants: [(&str, Plant); 11] = [
        ("history, blob", |it| {
            it.write("notes", "ask MOAT-HOUSE");
            it.commit("Add");
            it.write("notes", "ask");
            it.commit("Remove");
        }),
        ("history, commit", |it| it.commit("As on moat-house")),
        ("history, commit", |it| {
            it.git(&["commit", "--allow-empty", "-mWork", "--author=A <a@moat-house.example>"]);
        }),
        ("history, tag", |it| it.git(&["tag", "v1", "-mFor moat-house"])),
        ("history, the name refs/heads/***", |it| it.git(&["branch", "moat-house"])),
        ("history, the name z/***.md", |it| {
            it.write("z/moat-house.md", "A project.\n");
            it.commit("Copy");
        }),
        ("docs/new.md", |it| it.write("docs/new.md", "moat-house")),
        ("README.md", |it| it.write("README.md", "moat-house")),
        ("sandcastle", |it| it.write("target/release/sandcastle", "\x7fELF\0/moat-house/\0")),
        ("export/issues/***", |it| it.write("../export/issues/moat-house", "")),
        ("export/manual.gz", |it| {
            it.write("../export/manual", &"moat, house, moat-house ".repeat(50));
            assert!(it.run("gzip", &["../export/manual"]).status.success());
        }),
    ];
    for (place, plant) in plants {
        let scratch = Scratch::new();
        scratch.write("../export/1.json", "{}");
        plant(&scratch);
        let (status, said) = search(&scratch, "# Hosts\nmoat-house\n", &["../export"]);
        assert_eq!(status, 1, "{place}: {said}");
        assert!(said.starts_with(place) && said.contains("line 2 of the list"), "{place}: {said}");
        assert!(!said.to_lowercase().contains("moat-house"), "{said}");
        assert_eq!(search(&scratch, "moat.house\n", &["../export"]), (0, String::new()));
    }
}

#[test]
fn a_search_that_would_prove_nothing_is_an_error() {
    let scratch = Scratch::new();
    assert_eq!(search(&scratch, "# None\n\n", &[]).0, 2);
    assert_eq!(search(&scratch, "moat-house", &["../absent"]).0, 2);
    let head = scratch.run("git", &["rev-parse", "HEAD"]).stdout;
    scratch.write(".git/shallow", &String::from_utf8(head).unwrap());
    let (status, said) = search(&scratch, "moat-house", &[]);
    assert!(status == 2 && said.contains("--unshallow"), "{said}");
}
