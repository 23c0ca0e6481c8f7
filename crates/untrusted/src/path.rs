//! Paths that stay under a root.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum PathError {
    #[error("it leads outside the root; put the file itself under the root")]
    Outside,
    #[error("it does not exist")]
    Missing,
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The canonical form of `path`, if that exists and lies under `root`. A relative path starts at
/// `root`. The answer holds as long as nobody changes the folders in between.
pub fn confine(root: &Path, path: &Path) -> Result<PathBuf, PathError> {
    let root = root.canonicalize()?;
    let path = root.join(path);
    let error = match path.canonicalize() {
        Ok(real) if real.starts_with(&root) => return Ok(real),
        Ok(_) => return Err(PathError::Outside),
        Err(error) => error,
    };
    // A path that escapes gets the same answer whether or not its last parts exist.
    let reached = path.ancestors().find_map(|folder| folder.canonicalize().ok());
    // So does a link to nothing. A loop of links has another kind of error.
    let first_missing = path.ancestors().take_while(|part| !part.exists()).last();
    let target = first_missing.and_then(|link| Some(link.parent()?.join(link.read_link().ok()?)));
    if let Some(target) = target.filter(|_| error.kind() == ErrorKind::NotFound) {
        return confine(&root, &target).and(Err(PathError::Missing));
    }
    Err(match error.kind() {
        _ if !reached.is_some_and(|folder| folder.starts_with(&root)) => PathError::Outside,
        ErrorKind::NotFound | ErrorKind::NotADirectory => PathError::Missing,
        _ => PathError::Io(error),
    })
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    /// Promise H8.
    #[test]
    fn no_spelling_and_no_link_leaves_the_root() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        let root = top.join("root");
        std::fs::create_dir_all(root.join("sub")).unwrap();
        std::fs::write(root.join("file"), "").unwrap();
        std::fs::write(top.join("root-sibling"), "").unwrap();
        for (target, name) in [
            ("../file", "sub/in"),
            ("../root-sibling", "out"),
            ("..", "up"),
            ("loop", "loop"),
            ("../absent", "gone"),
        ] {
            symlink(target, root.join(name)).unwrap();
        }
        let find = |path: &str| confine(&root, path.as_ref());
        for path in ["file", "sub/../file", "sub/in", root.join("file").to_str().unwrap()] {
            assert_eq!(find(path).unwrap(), root.join("file"), "{path}");
        }
        for path in [
            "..",
            "../root-sibling",
            "../absent",
            "out",
            "gone",
            "up/absent",
            top.to_str().unwrap(),
        ] {
            assert!(matches!(find(path), Err(PathError::Outside)), "{path}");
        }
        assert!(matches!(find("sub/absent"), Err(PathError::Missing)));
        assert!(matches!(find("loop"), Err(PathError::Io(_))));
    }
}
