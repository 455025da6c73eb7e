//! Runs one ptxas.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use ptx_tables::{TargetInfo, Version};
use wait_timeout::ChildExt;

/// Time enough for anything short of code generation on a large module.
pub(crate) const SHORT_RUN: Duration = Duration::from_secs(20);

/// Why ptxas could not be asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The program or its temporary files failed.
    #[error("cannot run `{}`: {cause}", path.display())]
    Io {
        /// The program.
        path: PathBuf,
        /// What failed.
        cause: io::Error,
    },
    /// The program does not answer as ptxas does.
    #[error("`{}` does not answer as ptxas does", .0.display())]
    NotPtxas(PathBuf),
    /// It has no `-arch` for a target.
    #[error("this ptxas cannot assemble for `{0}`")]
    Target(&'static str),
    /// It refuses the header or the declarations that surround the lines.
    #[error("ptxas refuses the frame for {header}: {message}")]
    Frame {
        /// The version and target.
        header: String,
        /// What ptxas says.
        message: String,
    },
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// With status 0.
    Accepted,
    /// With another status.
    Refused,
    /// With a signal.
    Crashed,
    /// It was killed when its time was up.
    TimedOut,
}

/// An error that ptxas reports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// The line that it blames, from 1.
    pub line: Option<usize>,
    /// Whether it ended the run.
    pub fatal: bool,
    /// The text.
    pub text: String,
}

impl Message {
    /// Reads `ptxas FILE, line 3; error   : Text`. Warnings and other output give `None`.
    fn parse(output: &str) -> Option<Self> {
        let error = output.split_once(" error   : ").map(|parts| (parts, false));
        let ((place, text), fatal) = error.or_else(|| Some((output.split_once(" fatal   : ")?, true)))?;
        // ptxas expands some instructions to PTX of its own, whose lines are not ours.
        let in_module = place.rsplit_once(", line ").filter(|(file, _)| !file.ends_with('>'));
        let line = in_module.and_then(|(_, number)| number.trim_end_matches(';').parse().ok());
        Some(Self { line, fatal, text: text.trim().to_owned() })
    }
}

/// The result of one run.
#[derive(Clone, Debug)]
pub struct Run {
    /// How it ended.
    pub exit: Exit,
    /// The errors, in order.
    pub errors: Vec<Message>,
    /// All that it printed.
    pub output: String,
    /// The cubin; empty if it wrote none.
    pub cubin: Vec<u8>,
}

/// An installed ptxas.
#[derive(Clone, Debug)]
pub struct Ptxas {
    path: PathBuf,
    release: String,
    newest_version: Version,
    architectures: Vec<String>,
}

impl Ptxas {
    /// Asks the program at `path`, or of that name on `PATH`, what it supports.
    ///
    /// # Errors
    /// If it does not run, or is no ptxas.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let given = path.as_ref();
        // Runs happen in a folder of their own, where a relative path would mean something else.
        let path = match given.components().count() {
            1 => given.to_owned(),
            _ => std::path::absolute(given).map_err(|cause| Error::Io { path: given.into(), cause })?,
        };
        let blank = Self { path, release: String::new(), newest_version: Version::default(), architectures: vec![] };
        let ask = |text: &str, options: &[&str]| Ok(blank.run(text.as_bytes(), options, SHORT_RUN)?.output);
        let between = |text: String, start: &str, end: char| {
            let found = text.split_once(start).and_then(|(_, rest)| rest.split(end).next());
            found.map(str::to_owned).ok_or_else(|| Error::NotPtxas(given.into()))
        };

        let release = between(ask("", &["--version"])?, ", V", '\n')?;
        let newest = between(ask(".version 99.9\n", &[])?, "current version is '", '\'')?;
        let newest_version = newest.parse().map_err(|_| Error::NotPtxas(given.into()))?;
        let help = ask("", &["--help"])?;
        let quoted = help.split('\'').filter_map(|word| word.strip_prefix("sm_"));
        let mut architectures: Vec<_> = quoted.filter(|name| !name.contains(' ')).map(str::to_owned).collect();
        architectures.sort_by_key(|name| (leading_number(name), name.clone()));
        architectures.dedup();
        if architectures.is_empty() {
            return Err(Error::NotPtxas(given.into()));
        }
        Ok(Self { release, newest_version, architectures, ..blank })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its build, such as `13.5.37`.
    pub fn release(&self) -> &str {
        &self.release
    }

    /// The highest `.version` that it takes.
    pub fn newest_version(&self) -> Version {
        self.newest_version
    }

    /// What may follow `-arch=sm_` or `-arch=compute_`, such as `90a`, in ascending order.
    pub fn architectures(&self) -> &[String] {
        &self.architectures
    }

    /// The lowest of [`Ptxas::architectures`] that can take a module for `target`.
    pub fn architecture(&self, target: &TargetInfo) -> Option<&str> {
        let renamed = format!("{}{}", target.number, String::from_iter(target.suffix));
        let mut all = self.architectures.iter().map(String::as_str);
        let exact = all.clone().find(|&name| name == &target.name["sm_".len()..] || name == renamed);
        exact.or_else(|| all.find(|name| target.suffix.is_none() && leading_number(name) >= target.number))
    }

    /// Assembles `text`. The input and output have the same names in every run, since a cubin may hold them.
    ///
    /// # Errors
    /// If the program cannot be started. Faults in `text` are in the result.
    pub fn run(&self, text: &[u8], options: &[&str], timeout: Duration) -> Result<Run, Error> {
        self.run_in_folder(text, options, timeout).map_err(|cause| Error::Io { path: self.path.clone(), cause })
    }

    fn run_in_folder(&self, text: &[u8], options: &[&str], timeout: Duration) -> io::Result<Run> {
        let folder = tempfile::tempdir()?;
        let file = |name| folder.path().join(name);
        fs::write(file("module.ptx"), text)?;
        // A file, unlike a pipe, cannot fill up while we wait.
        let log = File::create(file("log"))?;
        let mut child = Command::new(&self.path)
            .args(options)
            .args(["module.ptx", "-o", "module.cubin"])
            .current_dir(folder.path())
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()?;
        let exit = match child.wait_timeout(timeout)?.map(|status| status.code()) {
            Some(Some(0)) => Exit::Accepted,
            Some(Some(_)) => Exit::Refused,
            Some(None) => Exit::Crashed,
            None => {
                child.kill()?;
                child.wait()?;
                Exit::TimedOut
            }
        };
        let output = String::from_utf8_lossy_owned(fs::read(file("log"))?);
        let cubin = if file("module.cubin").exists() { fs::read(file("module.cubin"))? } else { Vec::new() };
        Ok(Run { exit, errors: output.lines().filter_map(Message::parse).collect(), output, cubin })
    }
}

fn leading_number(architecture: &str) -> u16 {
    architecture.trim_end_matches(char::is_alphabetic).parse().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::Message;

    #[test]
    fn reads_errors_and_skips_warnings() {
        let message = |line, fatal, text: &str| Some(Message { line, fatal, text: text.into() });
        let parse = Message::parse;
        assert_eq!(parse("ptxas m.ptx, line 12; error   : No 'x' : y"), message(Some(12), false, "No 'x' : y"));
        assert_eq!(parse("ptxas m.ptx, line 3; fatal   : Parsing error"), message(Some(3), true, "Parsing error"));
        assert_eq!(parse("ptxas <builtin>, line 25; fatal   : Macro"), message(None, true, "Macro"));
        assert_eq!(parse("ptxas fatal   : Aborted"), message(None, true, "Aborted"));
        assert_eq!(parse("ptxas m.ptx, line 3; warning : Old"), None);
    }
}
