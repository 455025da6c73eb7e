//! Parse, print and check, each as a share of the yardstick's speed on the same text.

use std::hint::black_box;

use anyhow::{Context, Result};
use ptx_bench::{Sample, Table, best_times, job, yardstick};

use crate::heap;

pub fn run(samples: &[Sample]) -> Result<()> {
    let mut table = Table::new(&["File", "KB", "Yardstick, MB/s", "Parse", "Print", "Check", "Heap per byte"]);
    for Sample { name, text, .. } in samples {
        let module = ptx::parse(text).with_context(|| name.clone())?;
        let [scan, parse, print, check] = best_times([
            &mut job(|| yardstick::scan(black_box(text))),
            &mut job(|| ptx::parse(black_box(text))),
            &mut job(|| ptx::print(black_box(&module))),
            &mut job(|| ptx::check(black_box(&module))),
        ]);
        let bytes = text.len() as f64;
        let heap = heap::peak(|| ptx::parse(text)) as f64 / bytes;
        table.row(name, &[bytes / 1e3, bytes / scan / 1e6, scan / parse, scan / print, scan / check, heap]);
    }
    table.finish();
    Ok(())
}
