//! Runs a command on its files and writes the results in order.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::input::Input;
use crate::threads;

/// The exit status. Over several files, the worst counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// All is well.
    #[default]
    Fine = 0,
    /// The input has faults.
    Faults = 1,
    /// Wrong usage, or a failure to read or write.
    Failed = 2,
}

/// What a command has to say about one file.
#[derive(Debug, Default)]
pub struct Outcome {
    /// For standard output.
    pub text: Vec<u8>,
    /// For standard error.
    pub messages: String,
    /// The exit status.
    pub status: Status,
}

impl Outcome {
    /// A result for standard output.
    pub fn text(text: impl Into<Vec<u8>>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// One error for standard error.
    pub fn error(status: Status, message: impl std::fmt::Display) -> Self {
        Self { text: Vec::new(), messages: format!("error: {message}\n"), status }
    }

    /// Writes the outcome and gives its status.
    pub fn emit(self) -> Status {
        self.write().unwrap_or_else(|status| status)
    }

    /// The error means that no more can be written.
    fn write(self) -> Result<Status, Status> {
        // There is nowhere to report a failure of standard error.
        let _ = anstream::stderr().write_all(self.messages.as_bytes());
        let mut stdout = io::stdout().lock();
        match stdout.write_all(&self.text).and_then(|()| stdout.flush()) {
            Ok(()) => Ok(self.status),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(self.status),
            Err(error) => {
                let _ = writeln!(io::stderr(), "error: cannot write the output: {error}");
                Err(Status::Failed)
            }
        }
    }
}

/// Runs `command` on each file. It may fail early with `?`: both outcomes are written alike.
pub fn for_each_input(paths: &[PathBuf], command: impl Fn(&Input) -> Result<Outcome, Outcome> + Sync) -> Status {
    for_each_path(paths, |path| command(&Input::read(path)?))
}

/// Like [`for_each_input`], for a command that reads for itself. Files are handled in parallel and written in order.
pub fn for_each_path(paths: &[PathBuf], command: impl Fn(&Path) -> Result<Outcome, Outcome> + Sync) -> Status {
    let run = |path: &PathBuf| command(path).unwrap_or_else(|outcome| outcome);
    if let [path] = paths {
        return run(path).emit();
    }
    let (pool, mut worst) = (threads::pool(paths.len()), Status::Fine);
    // Batches bound the output that waits in memory for its turn.
    for batch in paths.chunks(pool.as_ref().map_or(1, |pool| 8 * pool.current_num_threads())) {
        let outcomes: Vec<_> = match &pool {
            Some(pool) => pool.install(|| batch.par_iter().map(run).collect()),
            None => batch.iter().map(run).collect(),
        };
        for outcome in outcomes {
            match outcome.write() {
                Ok(status) => worst = worst.max(status),
                Err(status) => return worst.max(status),
            }
        }
    }
    worst
}
