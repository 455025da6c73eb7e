//! Runs a command on its files and writes the results in order.

use std::collections::VecDeque;
use std::io::{self, StdoutLock, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::container::{self, Found};
use crate::input::{Input, Unreadable, is_standard_input, name_of};
use crate::progress::Progress;
use crate::{folders, threads};

/// How many jobs are looked for ahead of the work. Each may keep a file open.
const JOBS_AHEAD: usize = 128;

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
#[derive(Default)]
pub struct Outcome {
    /// For standard output.
    pub text: Vec<u8>,
    /// What follows there, and is too large to be held.
    pub streams: Vec<Box<Stream>>,
    /// For standard error.
    pub messages: String,
    /// The exit status.
    pub status: Status,
}

pub type Stream = dyn FnOnce(&mut StdoutLock) -> io::Result<()> + Send;

impl Outcome {
    /// A result for standard output.
    pub fn text(text: impl Into<Vec<u8>>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A result that is made while it is written to standard output.
    pub fn stream(write: impl FnOnce(&mut StdoutLock) -> io::Result<()> + Send + 'static) -> Self {
        Self { streams: vec![Box::new(write)], ..Self::default() }
    }

    /// One error for standard error.
    pub fn error(status: Status, message: impl std::fmt::Display) -> Self {
        Self { messages: format!("error: {message}\n"), status, ..Self::default() }
    }

    /// Appends another outcome. The worse status counts.
    pub fn add(&mut self, other: Self) {
        self.text.extend(other.text);
        self.streams.extend(other.streams);
        self.messages += &other.messages;
        self.status = self.status.max(other.status);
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
        let written = stdout.write_all(&self.text);
        let written = written.and_then(|()| self.streams.into_iter().try_for_each(|stream| stream(&mut stdout)));
        match written.and_then(|()| stdout.flush()) {
            Ok(()) => Ok(self.status),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(self.status),
            Err(error) => {
                let _ = writeln!(io::stderr(), "error: cannot write the output: {error}");
                Err(Status::Failed)
            }
        }
    }
}

/// Runs `command` on each file of plain PTX, and on those in each folder. It may fail early with `?`: both outcomes are
/// written alike.
pub fn for_each_input(paths: &[PathBuf], command: impl Fn(&Input) -> Result<Outcome, Outcome> + Sync) -> Status {
    let (files, search) = folders::expand(paths);
    // Progress must not be shown over what a user types, or over the messages of the command before this one.
    let find = |path| if is_standard_input(path) { Found::Read(Input::read(path)) } else { Found::File(path) };
    search.emit().max(run_in_order(&files, |path| vec![find(path)], |found| command(&found.read()?)))
}

/// Like [`for_each_input`], and also on each module in a container.
///
/// `command` is told whether it gets all that the command line names: one file of plain PTX.
pub fn for_each_module(
    paths: &[PathBuf],
    command: impl Fn(Result<Input, Unreadable>, bool) -> Result<Outcome, Outcome> + Sync,
) -> Status {
    let (files, search) = folders::expand(paths);
    let is_one_file = matches!(paths, [path] if !folders::is_folder(path));
    let run = |found: Found<'_>| {
        let is_alone = is_one_file && !found.is_packed();
        command(found.read(), is_alone)
    };
    search.emit().max(run_in_order(&files, |path| container::find(path), run))
}

/// Runs `command` on a file of plain PTX, or on the only module in a container.
pub fn for_one_module(path: &Path, command: impl Fn(&Input) -> Result<Outcome, Outcome> + Sync) -> Status {
    let find = |path| match container::find(path) {
        found if found.len() == 1 => found,
        found => {
            let message = format!(
                "it holds {} modules, and the command takes one; `ptx-tools unpack {}` lists them, and with \
                `--module N` prints one or with `--out DIR` writes all",
                found.len(),
                if is_standard_input(path) { "-".into() } else { name_of(path) },
            );
            vec![Found::Read(Err(Unreadable::new(path, Status::Failed, message)))]
        }
    };
    run_in_order(&[path], |path| find(path), |found| command(&found.read()?))
}

/// Runs the jobs of each source in parallel, writes their outcomes in order, and shows progress meanwhile.
pub fn run_in_order<'s, Source, Job: Send>(
    sources: &'s [Source],
    jobs_of: impl Fn(&'s Source) -> Vec<Job>,
    run: impl Fn(Job) -> Result<Outcome, Outcome> + Sync,
) -> Status {
    let (mut sources, mut waiting) = (sources.iter(), VecDeque::new());
    let mut look_ahead = |waiting: &mut VecDeque<Job>| {
        while waiting.len() < JOBS_AHEAD
            && let Some(source) = sources.next()
        {
            waiting.extend(jobs_of(source));
        }
        waiting.len() + sources.len()
    };
    let mut left = look_ahead(&mut waiting);
    let (pool, progress, mut worst) = (threads::pool(left), Progress::start(), Status::Fine);
    let run = |job| {
        let outcome = run(job).unwrap_or_else(|outcome| outcome);
        progress.advance();
        outcome
    };
    while left > 0 {
        progress.expect(left);
        // Batches bound the output that waits in memory for its turn.
        let size = pool.as_ref().map_or(1, |pool| 8 * pool.current_num_threads());
        let batch: Vec<_> = waiting.drain(..size.min(waiting.len())).collect();
        let outcomes: Vec<_> = match &pool {
            Some(pool) => pool.install(|| batch.into_par_iter().map(run).collect()),
            None => batch.into_iter().map(run).collect(),
        };
        for outcome in outcomes {
            match progress.hidden(|| outcome.write()) {
                Ok(status) => worst = worst.max(status),
                Err(status) => return worst.max(status),
            }
        }
        left = look_ahead(&mut waiting);
    }
    worst
}
