//! Finds the modules in folders.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::input::is_standard_input;
use crate::output::{Outcome, Status};

/// Puts the `.ptx` files in and below each folder in its place, ordered by name. Other paths stay as they are.
///
/// The outcome must be written: it tells of folders that are empty or unreadable, and of what was passed over. Links in
/// a folder are not followed, so that there are no loops and `fmt --write` changes nothing outside it.
pub fn expand(paths: &[PathBuf]) -> (Vec<PathBuf>, Outcome) {
    let (mut files, mut outcome) = (Vec::new(), Outcome::default());
    for path in paths {
        if is_folder(path) {
            walk(path, &mut files, &mut outcome);
        } else {
            files.push(path.clone());
        }
    }
    (files, outcome)
}

/// Whether a path on the command line names a folder.
pub fn is_folder(path: &Path) -> bool {
    !is_standard_input(path) && path.is_dir()
}

fn walk(folder: &Path, files: &mut Vec<PathBuf>, outcome: &mut Outcome) {
    let fail = |path: &Path, cause: String| Outcome::error(Status::Failed, format!("{}: {cause}", path.display()));
    let (count, mut is_complete) = (files.len(), true);
    for entry in WalkDir::new(folder).min_depth(1).sort_by_file_name() {
        match entry {
            Ok(entry) if entry.file_type().is_dir() || !has_ptx_extension(entry.path()) => {}
            Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
            Ok(entry) => {
                let kind = if entry.path_is_symlink() { "a symbolic link" } else { "not a regular file" };
                outcome.messages += &format!("note: {}: passed over, since it is {kind}\n", entry.path().display());
            }
            Err(error) => {
                let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                outcome.add(fail(error.path().unwrap_or(folder), cause));
                is_complete = false;
            }
        }
    }
    if is_complete && files.len() == count {
        outcome.add(fail(folder, "the folder has no `.ptx` files".into()));
    }
}

fn has_ptx_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ptx"))
}
