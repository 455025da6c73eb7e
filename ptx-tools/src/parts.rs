//! Works through a large module in parts, which keeps its whole tree out of memory and gives each core some.

use std::sync::mpsc::sync_channel;
use std::thread;

use ptx::Module;
use ptx::parser::Options;

use crate::threads;

/// Small enough for a part's tree to stay in the cache.
const PART_BYTES: usize = 128 << 10;
/// More would only wait for the one that gathers, each with a part in memory.
const MOST_WORKERS: usize = 8;

/// What each part gives, in order. A part that does not parse gives `None`.
pub type Results<'a, T> = &'a mut dyn Iterator<Item = Option<T>>;

/// Runs `each` on the parts of a text, and `gather` on the results. With `None`, the text must be taken whole: it is
/// small, has a syntax fault, or `gather` says so.
pub fn gather<T: Send, R>(
    text: &str,
    options: Options,
    each: impl Fn(Module) -> T + Sync,
    gather: impl FnOnce(Results<'_, T>) -> Option<R>,
) -> Option<R> {
    let parts = Some(options.parts(text, PART_BYTES)).filter(|parts| parts.count() > 1)?;
    let result = |index| parts.parse(index).map(&each);
    let workers = threads::for_one_job(parts.count().min(MOST_WORKERS));
    allow_huge_pages(false);
    let gathered = thread::scope(|scope| {
        let start = |first: usize| {
            let (sender, receiver) = sync_channel(1);
            let (mut own, result) = ((first..parts.count()).step_by(workers), &result);
            let work = move || own.try_for_each(|index| sender.send(result(index)).ok());
            thread::Builder::new().spawn_scoped(scope, work).ok().map(|_| receiver)
        };
        let receivers: Vec<_> = (0..workers).map(|first| (workers > 1).then(|| start(first))?).collect();
        // The share of a thread that did not start falls to this one.
        gather(&mut (0..parts.count()).map(|index| match &receivers[index % workers] {
            Some(receiver) => receiver.recv().ok()?,
            None => result(index),
        }))
    });
    allow_huge_pages(true);
    gathered
}

/// Huge pages make a whole tree much quicker to build. Where memory is reused, they would only double it.
#[cfg(target_os = "linux")]
fn allow_huge_pages(is_allowed: bool) {
    let _ = rustix::thread::disable_transparent_huge_pages(!is_allowed);
}

#[cfg(not(target_os = "linux"))]
fn allow_huge_pages(_: bool) {}
