//! What makepkg does with a recipe: read it, lay out its sources, call its functions.

use crate::analysis::Analysis;
use crate::files::Entry;
use crate::shell::{Flow, Machine, Reading, Run};
use crate::sources::{self, Kind, Source};
use crate::text::{self, SRC_DIR, START_DIR};
use crate::trail::Route;
use crate::{Refusal, syntax};

const MAX_SOURCES: usize = 1000;

/// Everything that the old recipe may do.
pub fn possible(recipe: &str) -> Result<Analysis, Refusal> {
    analyse(recipe, Reading::Possible, &[])
        .map_err(|why| Refusal::new(format!("the old recipe {why}, so nothing is provably new")))
}

/// What the new recipe certainly does.
pub fn certain(recipe: &str, old: &Analysis) -> Result<Analysis, Refusal> {
    analyse(recipe, Reading::Certain, &old.sources)
        .map_err(|why| Refusal::new(format!("the new recipe {why}")))
}

fn analyse(recipe: &str, reading: Reading, old: &[Source]) -> Run<Analysis> {
    let program = syntax::parse_file(recipe)?;
    let mut machine = Machine::new(recipe, reading);
    if reading == Reading::Possible {
        set_directories(&mut machine);
    }
    machine.program(&program)?;
    let sources = declared_sources(&machine);
    if sources.len() > MAX_SOURCES {
        return Err(format!("has more than {MAX_SOURCES} sources"));
    }
    let mut hooks = Vec::new();
    if machine.state.flow != Flow::Exit || reading == Reading::Possible {
        set_directories(&mut machine);
        hooks = call_functions(&mut machine, &sources, old)?;
    }
    Ok(Analysis::of(machine, sources, hooks))
}

fn set_directories(machine: &mut Machine) {
    machine.state.set("srcdir", SRC_DIR.into());
    machine.state.set("pkgdir", format!("{START_DIR}/pkg"));
}

fn declared_sources(machine: &Machine) -> Vec<Source> {
    let native = machine.state.items("arch").iter().any(|arch| arch == "x86_64");
    let counts = |name: &str| match machine.reading {
        Reading::Possible => name == "source" || name.starts_with("source_"),
        Reading::Certain => name == "source" || native && name == "source_x86_64",
    };
    let arrays = machine.state.variables.iter().filter(|(name, _)| counts(name));
    arrays.flat_map(|(_, array)| &array.items).map(|entry| Source::parse(entry)).collect()
}

fn lay_out(machine: &mut Machine, sources: &[Source], old: &[Source]) -> Run<()> {
    let added = match machine.reading {
        Reading::Possible => Vec::new(),
        Reading::Certain => sources::added(old, sources),
    };
    let packed = machine.state.items("noextract");
    let scattering: Vec<&Source> =
        sources.iter().filter(|s| s.may_scatter() && !packed.contains(&s.name)).collect();
    let root = if scattering.is_empty() { Entry::Directory } else { Entry::Unknown };
    machine.state.files.set(SRC_DIR, root);
    for source in sources.iter().filter(|source| text::is_fixed(&source.name)) {
        let path = format!("{SRC_DIR}/{}", source.name);
        let mut entry = match source.kind {
            Kind::Checkout => Entry::Unknown,
            _ => Entry::File { content: text::unknown(), executable: false },
        };
        let unique = sources.iter().filter(|other| other.name == source.name).count() == 1;
        let line = machine.source_lines.get(&source.entry).copied();
        if let Some(line) = line.filter(|_| unique && added.iter().any(|s| s.url == source.url)) {
            machine.line = line;
            let mark = machine.fetch(&source.url, Route::Source)?;
            match source.kind {
                Kind::File => entry = Entry::File { content: mark.into(), executable: false },
                Kind::Checkout => entry = Entry::Fetched { mark, deep: true },
                Kind::Archive if matches!(scattering[..], [only] if only.url == source.url) => {
                    // Any other archive may own any directory below `$srcdir`.
                    let owners = sources.iter().filter(|s| s.kind != Kind::Checkout);
                    let deep = owners.filter(|s| s.kind == Kind::Archive || !s.url.is_empty());
                    let deep = deep.count() == 1 && packed.is_empty();
                    if packed.iter().all(|name| text::is_fixed(name)) {
                        machine.state.files.set(SRC_DIR, Entry::Fetched { mark, deep });
                    }
                }
                Kind::Archive => {}
            }
        }
        machine.state.files.set(&path, entry);
    }
    Ok(())
}

/// Gives the hooks that the packages get.
fn call_functions(machine: &mut Machine, sources: &[Source], old: &[Source]) -> Run<Vec<String>> {
    machine.state.flow = Flow::Next;
    machine.state.errexit = true;
    let top_level = machine.state.clone();
    call(machine, "verify", START_DIR)?;
    lay_out(machine, sources, old)?;
    call(machine, "prepare", SRC_DIR)?;
    machine.subshell(|machine| call(machine, "pkgver", SRC_DIR).map(|()| None))?;
    call(machine, "build", SRC_DIR)?;
    call(machine, "check", SRC_DIR)?;

    // Packaging is a new process, under fakeroot, that reads the recipe afresh.
    let exported = machine.state.variables.iter().filter(|(_, variable)| variable.exported);
    let mut variables: std::collections::BTreeMap<_, _> =
        exported.map(|(name, variable)| (name.clone(), variable.clone())).collect();
    variables.extend(top_level.variables);
    machine.state.variables = variables;
    machine.state.functions = top_level.functions;
    let names = machine.state.items("pkgname");
    let functions: Vec<String> = match machine.reading {
        Reading::Possible => {
            let all = machine.state.functions.keys();
            all.filter(|name| name.starts_with("package")).cloned().collect()
        }
        _ if names.len() <= 1 && machine.state.functions.contains_key("package") => {
            vec!["package".into()]
        }
        _ => names.iter().map(|name| format!("package_{name}")).collect(),
    };
    package(machine, &functions)
}

/// Each function may override `install`, for its own package only.
fn package(machine: &mut Machine, functions: &[String]) -> Run<Vec<String>> {
    let shared = machine.state.variables.get("install").cloned();
    let mut hooks = Vec::new();
    if machine.reading == Reading::Possible {
        hooks = machine.state.items("install");
    }
    for name in functions {
        call(machine, name, SRC_DIR)?;
        hooks.push(machine.state.value("install"));
        machine.state.restore([("install".into(), shared.clone())].into());
    }
    let is_built = machine.state.flow == Flow::Next && !machine.lost;
    hooks.retain(|hook| !hook.is_empty() && (is_built || machine.reading == Reading::Possible));
    Ok(hooks)
}

fn call(machine: &mut Machine, name: &str, directory: &str) -> Run<()> {
    if machine.reading == Reading::Possible {
        machine.state.flow = Flow::Next;
    }
    let Some(Some(function)) = machine.state.functions.get(name).cloned() else { return Ok(()) };
    if machine.state.flow == Flow::Next {
        machine.state.cwd = directory.into();
        machine.state.errexit = true;
        let status = machine.call(&function, Vec::new())?;
        machine.stop_if_failed(status);
    }
    Ok(())
}
