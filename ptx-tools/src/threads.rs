//! Starts as many threads as the work needs and the process can afford.

use std::{env, thread};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Threads for so many jobs, or `None` if the calling thread must do them all.
pub fn pool(jobs: usize) -> Option<ThreadPool> {
    let count = count(jobs);
    (count > 1).then(|| ThreadPoolBuilder::new().num_threads(count).build().ok())?
}

/// How many threads can share a job of so many parts. In a pool, other jobs already keep the cores busy.
pub fn for_one_job(parts: usize) -> usize {
    if rayon::current_thread_index().is_some() { 1 } else { count(parts).max(1) }
}

fn count(jobs: usize) -> usize {
    let requested = env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok()).filter(|&count| count > 0);
    let wanted = requested.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));
    wanted.min(jobs).min(affordable())
}

/// Allocators reserve address space for each thread. Under a limit, threads that start could leave none for the work.
#[cfg(target_os = "linux")]
fn affordable() -> usize {
    use rustix::process::{Resource, getrlimit};

    const BYTES_FOR_EACH_THREAD: u64 = 512 << 20;
    let limit = [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current).min();
    limit.and_then(|bytes| (bytes / BYTES_FOR_EACH_THREAD).try_into().ok()).unwrap_or(usize::MAX)
}

#[cfg(not(target_os = "linux"))]
fn affordable() -> usize {
    usize::MAX
}
