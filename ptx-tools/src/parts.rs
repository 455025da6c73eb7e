//! Works through a large module in parts, which keeps its whole tree out of memory and gives each core some.

use std::mem::DropGuard;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use ptx::Module;
use ptx::parser::Options;

use crate::threads;

/// Small enough for a part's tree to stay in the cache.
const PART_BYTES: usize = 128 << 10;
/// More would only wait for their turn, each with a part in memory.
const MOST_WORKERS: usize = 8;

/// Runs `prepare` on the parts of a text, on several threads, and `add`s the results to `total` in order.
///
/// A part stays on the thread that parsed it, where it is still in the cache and quick to free.
///
/// With `None`, the text must be taken whole: it is small, or has a syntax fault.
pub fn fold<Part, Total: Send>(
    text: &str,
    options: Options,
    prepare: impl Fn(Module) -> Part + Sync,
    total: Total,
    add: impl Fn(&mut Total, &mut Part) + Sync,
) -> Option<Total> {
    let parts = Some(options.parts(text, PART_BYTES)).filter(|parts| parts.count() > 1)?;
    let (turns, taken) = (Turns { state: Mutex::new(Some((0, total))), changed: Condvar::new() }, AtomicUsize::new(0));
    let work = || {
        // A thread that stops early, even by a panic, must not leave the others waiting.
        let unfinished = DropGuard::new(&turns, Turns::give_up);
        while let index = taken.fetch_add(1, Ordering::Relaxed)
            && index < parts.count()
        {
            let mut part = prepare(parts.parse(index)?);
            turns.take(index, |total| add(total, &mut part))?;
        }
        DropGuard::dismiss(unfinished);
        Some(())
    };
    allow_huge_pages(false);
    thread::scope(|scope| {
        for _ in 1..threads::for_one_job(parts.count().min(MOST_WORKERS)) {
            // The share of a thread that does not start falls to the others.
            _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work()
    });
    allow_huge_pages(true);
    turns.state.into_inner().ok()?.map(|(_, total)| total)
}

/// Lets threads change a total in the order of their parts.
struct Turns<Total> {
    /// The part whose turn it is, and the total so far; `None` once a thread has given up.
    state: Mutex<Option<(usize, Total)>>,
    changed: Condvar,
}

impl<Total> Turns<Total> {
    fn take(&self, index: usize, change: impl FnOnce(&mut Total)) -> Option<()> {
        let is_too_early = |state: &mut Option<(usize, Total)>| state.as_ref().is_some_and(|state| state.0 != index);
        let mut state = self.changed.wait_while(self.state.lock().ok()?, is_too_early).ok()?;
        let (next, total) = state.as_mut()?;
        change(total);
        *next += 1;
        drop(state);
        self.changed.notify_all();
        Some(())
    }

    fn give_up(&self) {
        *self.state.lock().unwrap_or_else(PoisonError::into_inner) = None;
        self.changed.notify_all();
    }
}

/// Huge pages make a whole tree much quicker to build. Where memory is reused, they would only double it.
#[cfg(target_os = "linux")]
fn allow_huge_pages(is_allowed: bool) {
    let _ = rustix::thread::disable_transparent_huge_pages(!is_allowed);
}

#[cfg(not(target_os = "linux"))]
fn allow_huge_pages(_: bool) {}
