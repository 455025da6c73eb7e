use std::path::Path;
use std::{fs, io};

use walkdir::WalkDir;

/// A spec file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    /// Its name in messages.
    pub name: &'static str,
    /// Its text.
    pub text: &'static str,
}

impl Source {
    /// A file with this name and text, which are never freed.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into().leak(), text: text.into().leak() }
    }

    /// The files of `ptx_spec::FILES`.
    pub fn embedded(files: &[(&'static str, &'static str)]) -> Vec<Self> {
        files.iter().map(|&(name, text)| Self { name, text }).collect()
    }

    /// The file at `path`, or all `.ptxspec` files below that folder, sorted by path. Hidden files are left out.
    ///
    /// # Errors
    /// If a file or folder cannot be read.
    pub fn read(path: &Path) -> io::Result<Vec<Self>> {
        Self::read_with_extensions(path, &["ptxspec"])
    }

    /// [`Source::read`] for files of other kinds.
    ///
    /// # Errors
    /// If a file or folder cannot be read.
    pub fn read_with_extensions(path: &Path, extensions: &[&str]) -> io::Result<Vec<Self>> {
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        let mut sources = Vec::new();
        for entry in
            walk.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.'))
        {
            let entry = entry?;
            let ending = entry.path().extension().unwrap_or_default();
            let is_wanted = entry.depth() == 0 || extensions.iter().any(|wanted| ending.eq_ignore_ascii_case(wanted));
            if is_wanted && !entry.file_type().is_dir() {
                let name = entry.path().display().to_string();
                if !entry.file_type().is_file() {
                    return Err(io::Error::other(format!("{name} is neither a file nor a folder")));
                }
                let bytes = fs::read(entry.path()).map_err(|error| io::Error::other(format!("{name}: {error}")))?;
                sources.push(Self::new(name, String::from_utf8_lossy(&bytes)));
            }
        }
        Ok(sources)
    }
}
