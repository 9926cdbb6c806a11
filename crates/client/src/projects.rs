//! Which project is a folder part of?

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The folder under which Claude Code files what is local to `folder`: its git repository, if it is in one.
pub fn project_root(folder: &Path) -> PathBuf {
    let Some(root) = folder.ancestors().find(|above| above.join(".git").exists()) else { return folder.into() };
    repository_of_worktree(root).unwrap_or_else(|| root.into())
}

/// `None` unless `folder` is the top of a linked git worktree.
fn repository_of_worktree(folder: &Path) -> Option<PathBuf> {
    let pointer = fs::read_to_string(folder.join(".git")).ok()?;
    let own = folder.join(pointer.strip_prefix("gitdir:")?.trim());
    let shared = own.join(fs::read_to_string(own.join("commondir")).ok()?.trim()).canonicalize().ok()?;
    if shared.ends_with(".git") { shared.parent().map(Path::to_owned) } else { Some(shared) }
}

/// A folder has many names: through links, and in other cases on a Mac.
fn is_same_folder(one: &Path, other: &Path) -> bool {
    let identity = |folder: &Path| folder.metadata().ok().map(|folder| (folder.dev(), folder.ino()));
    one == other || identity(one).is_some_and(|own| Some(own) == identity(other))
}

/// Whether `path`, which need not exist yet, is `folder` or lies below it.
pub fn is_inside(path: &Path, folder: &Path) -> bool {
    let real = path.ancestors().find_map(|above| above.canonicalize().ok());
    let names = [Some(path), real.as_deref()];
    names.into_iter().flatten().flat_map(Path::ancestors).any(|above| is_same_folder(above, folder))
}

/// The folders that `folder` belongs to, nearest first: itself and those above it, then the repository of any
/// worktree on the way and those above that. So a worktree that lies in a project is part of that one.
fn owners(folder: &Path) -> Vec<PathBuf> {
    let (mut direct, mut through_worktrees) = (Vec::new(), Vec::new());
    for above in folder.ancestors() {
        direct.push(above.to_owned());
        if let Some(repository) = repository_of_worktree(above) {
            through_worktrees.extend(repository.ancestors().map(Path::to_owned));
        }
    }
    [direct, through_worktrees].concat()
}

/// The nearest of `projects` that `folder` is part of, whatever repositories lie between them.
pub fn nearest<'a>(projects: &'a [PathBuf], folder: &Path) -> Option<&'a Path> {
    let mut candidates = owners(&folder.canonicalize().unwrap_or_else(|_| folder.into()));
    // A link inside a project may lead out of it. The shell remembers the way by which it came.
    let as_entered = std::env::var_os("PWD").map(PathBuf::from);
    if let Some(as_entered) = as_entered.filter(|name| name.is_absolute() && is_same_folder(name, folder)) {
        candidates.extend(owners(&as_entered));
    }
    let project_at = |candidate: &PathBuf| {
        let by_name = projects.iter().find(|project| *project == candidate);
        by_name.or_else(|| projects.iter().find(|project| is_same_folder(project, candidate)))
    };
    candidates.iter().find_map(project_at).map(PathBuf::as_path)
}
