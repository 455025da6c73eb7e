//! Shows how far long work has come, if standard error is a terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// Work that is done sooner shows nothing.
const DELAY: Duration = Duration::from_millis(500);
const INTERVAL: Duration = Duration::from_millis(100);

/// A line such as `12 of 93 modules, 3 s`. Dropping this erases it.
pub struct Progress(Arc<Mutex<Line>>);

#[derive(Default)]
struct Line {
    done: usize,
    total: usize,
    /// How many columns it has on the screen.
    width: usize,
    is_over: bool,
}

impl Line {
    /// Leaves the cursor at the start, and needs no escape codes.
    fn draw(&mut self, text: &str) {
        if self.width > 0 || !text.is_empty() {
            let _ = io::stderr().write_all(format!("\r{text:width$}\r", width = self.width).as_bytes());
        }
        self.width = text.len();
    }
}

fn lock(line: &Mutex<Line>) -> MutexGuard<'_, Line> {
    line.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Progress {
    /// Starts the clock.
    pub fn start() -> Self {
        let progress = Self(Arc::default());
        if io::stderr().is_terminal() {
            let (line, start) = (Arc::clone(&progress.0), Instant::now());
            // The work can do without this thread.
            let _ = thread::Builder::new().spawn(move || redraw(&line, start));
        }
        progress
    }

    /// Sets how many modules are known to be left.
    pub fn expect(&self, left: usize) {
        let mut line = lock(&self.0);
        line.total = line.done + left;
    }

    /// Counts a module.
    pub fn advance(&self) {
        lock(&self.0).done += 1;
    }

    /// Keeps the line off the screen while `write` runs.
    pub fn hidden<T>(&self, write: impl FnOnce() -> T) -> T {
        let mut line = lock(&self.0);
        line.draw("");
        write()
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        let mut line = lock(&self.0);
        line.draw("");
        line.is_over = true;
    }
}

fn redraw(line: &Mutex<Line>, start: Instant) {
    thread::sleep(DELAY);
    loop {
        let mut line = lock(line);
        if line.is_over {
            return;
        }
        let plural = if line.total == 1 { "" } else { "s" };
        let text = format!("{} of {} module{plural}, {} s", line.done, line.total, start.elapsed().as_secs());
        line.draw(&text);
        drop(line);
        thread::sleep(INTERVAL);
    }
}
