//! The program that reads PKGBUILD updates out of a stranger's git repository, in a box.
//!
//! Git gets a repository of this program's making, which borrows only the objects and the
//! references. The stranger's configuration, hooks and attributes are not in it, so git finds
//! nothing there to run; and the box holds no shell to run it with.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use recipe::{Companion, MAX_DIFF, Update};
use serde::{Deserialize, Serialize};

/// Makes sandcastle's binary act as this program. It is also the name of its box.
pub const ARGUMENT: &str = "__history";
/// Where the box must show git, and the repository's git folder.
pub const GIT: &str = "/usr/bin/git";
pub const MOUNT: &str = "/repository";

const OWN: &str = "/tmp/git";

/// The first line on stdin. Each line, this one too, is answered with one [`Next`].
#[derive(Serialize, Deserialize)]
pub struct Wanted {
    pub per_commit: usize,
}

#[derive(Serialize, Deserialize)]
pub enum Next {
    /// `folder` is empty at the top of the repository.
    Update {
        commit: String,
        folder: String,
        update: Result<Update, String>,
    },
    End,
    Failed(String),
}

/// The blobs of the files that one commit changed in one folder, before and after, by name.
type Changes = BTreeMap<String, [String; 2]>;

pub fn serve() -> io::Result<()> {
    let mut requests = io::stdin().lock().lines();
    let Some(first) = requests.next() else { return Ok(()) };
    let wanted: Wanted = serde_json::from_str(&first?)?;
    let say = |next: &Next| writeln!(io::stdout(), "{}", serde_json::to_string(next)?);
    let walked = walk(&wanted, |next| {
        say(&next)?;
        requests.next().unwrap_or(Err(io::ErrorKind::UnexpectedEof.into())).map(drop)
    });
    say(&walked
        .map_or_else(|error| Next::Failed(untrusted::line(&error.to_string())), |()| Next::End))
}

fn git(arguments: &[&str]) -> io::Result<(Child, BufReader<ChildStdout>)> {
    let mut command = Command::new(GIT);
    command.args(arguments).env_clear().env("GIT_DIR", OWN).env("GIT_CONFIG_NOSYSTEM", "1");
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.stderr(std::fs::File::create("/tmp/said")?).spawn()?;
    let stdout = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
    Ok((child, BufReader::new(stdout)))
}

fn borrow_repository() -> io::Result<()> {
    let (theirs, own) = (Path::new(MOUNT), Path::new(OWN));
    std::fs::create_dir(own)?;
    let head = std::fs::read(theirs.join("HEAD")).map_err(|error| {
        io::Error::other(format!(
            "HEAD: {error}; a box has its own uid, so run `chmod -R o+rX` on the git folder"
        ))
    })?;
    std::fs::write(own.join("HEAD"), head)?;
    if theirs.join("objects/info/alternates").exists() {
        return Err(io::Error::other("it borrows objects from another repository; name that one"));
    }
    let parts = ["objects", "refs", "packed-refs", "shallow"].into_iter();
    parts
        .filter(|part| theirs.join(part).exists())
        .try_for_each(|part| std::os::unix::fs::symlink(theirs.join(part), own.join(part)))
}

/// From the newest commit to the oldest, without merges.
fn walk(wanted: &Wanted, mut give: impl FnMut(Next) -> io::Result<()>) -> io::Result<()> {
    borrow_repository()?;
    let mut blobs = Blobs::start()?;
    if blobs.object("HEAD")?.is_err() {
        let said = std::fs::read_to_string("/tmp/said")?;
        return Err(io::Error::other(format!(
            "HEAD has no commit; it is empty, or names a branch that it lacks. {said}"
        )));
    }
    let (mut log, listing) = git(&[
        "log",
        "--raw",
        "-z",
        "--no-abbrev",
        "--no-renames",
        "--no-merges",
        "--full-history",
        "--format=%H",
        "HEAD",
        "--",
        ":(glob)**/PKGBUILD",
        ":(glob)**/*.install",
    ])?;
    let mut finish = |commit: &str, folders: BTreeMap<String, Changes>| {
        let is_update = |changes: &Changes| {
            changes
                .get("PKGBUILD")
                .is_some_and(|[old, new]| old != new && !is_absent(old) && !is_absent(new))
        };
        let mut updates = folders.into_iter().filter(|it| is_update(&it.1)).take(wanted.per_commit);
        updates.try_for_each(|(folder, mut changes)| {
            // Some scanners judge the whole folder, and miss a hook that is named and not there.
            for (name, id) in blobs.hooks(commit, &folder)? {
                changes.entry(name).or_insert([id.clone(), id]);
            }
            give(Next::Update { commit: commit.into(), folder, update: blobs.update(changes)? })
        })
    };
    let (mut commit, mut folders) = (String::new(), BTreeMap::<String, Changes>::new());
    let mut fields = listing
        .split(0)
        .map(|field| Ok::<_, io::Error>(String::from_utf8_lossy(&field?).into_owned()));
    while let Some(field) = fields.next().transpose()? {
        let Some(entry) = field.trim_start().strip_prefix(':') else {
            finish(&commit, std::mem::take(&mut folders))?;
            commit = field.trim().into();
            continue;
        };
        let path = fields.next().transpose()?.unwrap_or_default();
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
        // Not a link or a submodule.
        let is_file = |mode: &str| mode.starts_with("100") || is_absent(mode);
        if let [old_mode, new_mode, old, new, _] = Vec::from_iter(entry.split(' '))[..]
            && is_file(old_mode)
            && is_file(new_mode)
        {
            folders.entry(folder.into()).or_default().insert(name.into(), [old.into(), new.into()]);
        }
    }
    if !log.wait()?.success() {
        return Err(io::Error::other(format!(
            "git says: {}",
            std::fs::read_to_string("/tmp/said")?
        )));
    }
    finish(&commit, folders)
}

fn is_absent(id: &str) -> bool {
    id.bytes().all(|digit| digit == b'0')
}

struct Blobs {
    ask: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Blobs {
    fn start() -> io::Result<Self> {
        let (child, answers) = git(&["cat-file", "--batch"])?;
        Ok(Self { ask: child.stdin.ok_or(io::ErrorKind::BrokenPipe)?, answers })
    }

    /// The inner error says why this one update cannot be used.
    fn update(&mut self, changes: Changes) -> io::Result<Result<Update, String>> {
        let mut update = Update::default();
        for (name, [old, new]) in changes {
            let (old, new) = match (self.text(&old)?, self.text(&new)?) {
                (Ok(old), Ok(new)) => (old, new),
                (Err(cause), _) | (_, Err(cause)) => return Ok(Err(format!("{name} {cause}"))),
            };
            if name == "PKGBUILD" {
                (update.old, update.new) = (old, new);
            } else {
                update.files.insert(name, Companion { old, new });
            }
        }
        Ok(recipe::sanitize(&recipe::Input::Whole(update.clone())).map(|()| update))
    }

    fn text(&mut self, id: &str) -> io::Result<Result<String, &'static str>> {
        if is_absent(id) {
            return Ok(Ok(String::new()));
        }
        Ok(self
            .object(id)?
            .and_then(|bytes| untrusted::decode::text(bytes).map_err(|_| "is not UTF-8 text")))
    }

    /// The name and the blob of each hook in a folder.
    fn hooks(&mut self, commit: &str, folder: &str) -> io::Result<Vec<(String, String)>> {
        if folder.contains(['\n', '\r']) {
            return Ok(Vec::new());
        }
        let tree = self.object(&format!("{commit}:{folder}"))?.unwrap_or_default();
        let (mut rest, mut hooks) = (&tree[..], Vec::new());
        // Each entry is its mode, a space, its name, a NUL and twenty bytes.
        while let Some((entry, more)) =
            rest.iter().position(|&byte| byte == 0).and_then(|end| rest.split_at_checked(end + 21))
        {
            let (label, id) = entry.split_at(entry.len() - 20);
            if let Some(("100644" | "100755", name)) =
                String::from_utf8_lossy(&label[..label.len() - 1]).split_once(' ')
                && name.ends_with(".install")
            {
                hooks.push((name.into(), id.iter().map(|byte| format!("{byte:02x}")).collect()));
            }
            rest = more;
        }
        Ok(hooks)
    }

    fn object(&mut self, name: &str) -> io::Result<Result<Vec<u8>, &'static str>> {
        writeln!(self.ask, "{name}")?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let Some(size) = header.split_whitespace().last().and_then(|size| size.parse::<u64>().ok())
        else {
            return Ok(Err("is not in this copy of the repository"));
        };
        // A line's end follows the blob.
        let mut blob = (&mut self.answers).take(size + 1);
        if size > MAX_DIFF as u64 {
            return io::copy(&mut blob, &mut io::sink()).map(|_| Err("is over 512 KiB"));
        }
        let mut bytes = Vec::new();
        blob.read_to_end(&mut bytes)?;
        bytes.pop();
        Ok(Ok(bytes))
    }
}
