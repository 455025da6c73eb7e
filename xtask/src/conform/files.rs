//! Finds the PTX files of a run, and what is known of each.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use walkdir::WalkDir;

use super::cache::digest;
use super::{Context, Outcome};

pub struct File {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub expected: Expected,
}

/// What a file's place says about it. ptxas has the last word.
#[derive(Clone, Copy, PartialEq)]
pub enum Expected {
    Valid,
    /// With the line at fault, if a list gives it.
    Invalid(Option<usize>),
    Unknown,
}

impl File {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    /// A line for a list of faults.
    pub fn fault(&self, what: impl std::fmt::Display) -> String {
        format!("{}: {what}", self.path.display())
    }
}

/// The files under the folders on the command line, or else the corpus and the conformance cases. The largest come
/// first, so that no core is left with one at the end.
pub fn find(context: &Context, outcome: &mut Outcome) -> Result<Vec<File>> {
    let mut folders = context.options.dirs.clone();
    let is_default = folders.is_empty();
    if is_default {
        match &context.shared {
            Some(shared) => {
                folders.extend(["corpus", "conformance/accept", "conformance/reject"].map(|f| shared.join(f)))
            }
            None => outcome.gap("there is no ../shared/corpus; only tests/cases and kernels were used"),
        }
        folders.extend(["tests/cases", "kernels"].map(|folder| crate::root().join(folder)));
    }

    let (mut files, mut earlier) = (Vec::new(), HashSet::new());
    for folder in &folders {
        for entry in WalkDir::new(folder).sort_by_file_name() {
            let path = entry?.into_path();
            if path.is_dir() || path != *folder && path.extension().is_none_or(|extension| extension != "ptx") {
                continue;
            }
            let bytes = fs::read(&path).with_context(|| format!("cannot read `{}`", path.display()))?;
            // Our own cases are mostly copies of the shared ones.
            if !earlier.contains(&digest(&bytes)) {
                files.push(File { expected: expectation(&path, is_default)?, path, bytes });
            }
        }
        earlier.extend(files.iter().map(|file| digest(&file.bytes)));
    }
    ensure!(!files.is_empty(), "found no PTX files");
    files.sort_by_key(|file| std::cmp::Reverse(file.bytes.len()));
    Ok(files)
}

fn expectation(path: &Path, is_default: bool) -> Result<Expected> {
    let folder = path.parent().unwrap_or(path);
    let list = folder.with_extension("tsv");
    if folder.ends_with("reject") && list.exists() {
        let rows = fs::read_to_string(&list)?;
        let line = |row: &str| {
            let mut columns = row.split('\t');
            path.ends_with(columns.next()?).then(|| columns.next()?.parse().ok())?
        };
        return Ok(Expected::Invalid(rows.lines().find_map(line)));
    }
    Ok(match (is_default, folder.ends_with("invalid")) {
        (true, true) => Expected::Invalid(None),
        (true, false) => Expected::Valid,
        (false, _) => Expected::Unknown,
    })
}
