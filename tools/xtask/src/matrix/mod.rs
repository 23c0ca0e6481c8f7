//! Holds `docs/security/matrix.md` and the tests to each other.

mod citations;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use self::citations::{Citation, level};
use crate::repository::{self, rust_sources, sources};

const PAGE: &str = "docs/security/matrix.md";
const LEVELS: [&str; 3] = ["U", "I", "V"];

/// A line of the page: `| id | levels | U files | I files | V files |`.
struct Row<'a> {
    id: &'a str,
    needs: &'a str,
    cells: [&'a str; 3],
}

impl<'a> Row<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let cells: Vec<_> = line.split('|').map(str::trim).collect();
        let ["", id, needs, u, i, v, ""] = cells[..] else { return None };
        id.ends_with(|c: char| c.is_ascii_digit()).then_some(Self { id, needs, cells: [u, i, v] })
    }

    fn proofs<'c>(&self, citations: &'c [Citation], wanted: &str) -> BTreeSet<&'c str> {
        let proves = |it: &&Citation| it.is_proof && it.id == self.id && level(&it.file) == wanted;
        citations.iter().filter(proves).map(|it| it.file.as_str()).collect()
    }
}

fn gather(root: &Path) -> Result<Vec<Citation>> {
    let scripts = sources(root, citations::GUEST, "sh")?;
    let mut all: Vec<_> = scripts.iter().flat_map(citations::in_script).collect();
    for source in rust_sources(root)? {
        all.extend(citations::in_rust(&source)?);
    }
    Ok(all)
}

pub fn check(root: &Path) -> Result<Vec<String>> {
    Ok(compare(&repository::read(&root.join(PAGE))?, &gather(root)?))
}

/// Renews the page's lists of files, and leaves its ids and levels alone.
pub fn write(root: &Path) -> Result<()> {
    let page = root.join(PAGE);
    Ok(std::fs::write(&page, renew(&repository::read(&page)?, &gather(root)?))?)
}

fn renew(page: &str, citations: &[Citation]) -> String {
    let renew = |line: &str| {
        let Some(row) = Row::parse(line) else { return format!("{line}\n") };
        let cells = LEVELS.map(|level| {
            let files = row.proofs(citations, level).into_iter().map(|file| format!("`{file}`"));
            files.collect::<Vec<_>>().join("<br>")
        });
        format!("| {} | {} | {} |\n", row.id, row.needs, cells.join(" | "))
    };
    page.lines().map(renew).collect()
}

fn compare(page: &str, citations: &[Citation]) -> Vec<String> {
    let mut findings = Vec::new();
    let mut ids = BTreeSet::new();
    for row in page.lines().filter_map(Row::parse) {
        let mut report = |fault: String| findings.push(format!("{PAGE}: {} {fault}", row.id));
        let needs: Vec<_> = row.needs.split_whitespace().collect();
        if !ids.insert(row.id) {
            report("has two rows".into());
        }
        if needs.is_empty() || !needs.iter().all(|level| LEVELS.contains(level)) {
            report("must need some of U, I and V, and nothing else".into());
        }
        for (level, cell) in LEVELS.into_iter().zip(row.cells) {
            let listed: BTreeSet<_> = cell.split('`').skip(1).step_by(2).collect();
            let proofs = row.proofs(citations, level);
            if proofs.is_empty() && needs.contains(&level) {
                report(format!("has no proof at level {level}"));
            }
            for file in proofs.difference(&listed) {
                report(format!("omits {file}; run cargo xtask matrix --write"));
            }
            for file in listed.difference(&proofs) {
                report(format!("lists {file}, which does not cite it at level {level}"));
            }
        }
    }
    for Citation { id, file, line, is_proof } in citations {
        if !ids.contains(id.as_str()) {
            findings.push(format!("{file}:{line}: cites {id}, which {PAGE} lacks"));
        } else if !is_proof {
            findings.push(format!("{file}:{line}: cites {id} on something that is not run"));
        }
    }
    findings
}

#[cfg(test)]
mod tests;
