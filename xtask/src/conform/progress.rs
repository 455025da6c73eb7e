//! Runs jobs on all cores and shows how far they are.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::prelude::*;

const INTERVAL: Duration = Duration::from_secs(10);

/// The results of `job` for all items, in order. `what` names the items in the plural.
pub fn map<T: Sync, R: Send>(what: &str, items: &[T], job: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    let state = Mutex::new((0, Instant::now()));
    let counted = |item| {
        let result = job(item);
        let (done, shown) = &mut *state.lock().unwrap();
        *done += 1;
        if shown.elapsed() >= INTERVAL {
            eprintln!("      {done} of {} {what}", items.len());
            *shown = Instant::now();
        }
        result
    };
    items.par_iter().with_max_len(1).map(counted).collect()
}
