//! Parse, print and check, each as a share of the yardstick's speed on the same text; the heap; and JSON.

use std::hint::black_box;
use std::time::Duration;

use anyhow::{Context, Result};
use ptx_bench::{Group, Sample, Table, best_times_within, geometric_mean, job, yardstick};

use crate::heap;

const HEADINGS: [&str; 9] =
    ["Source", "KB", "Yardstick, MB/s", "Parse", "Print", "Check", "Heap per byte", "JSON ÷ parse", "Slowest parse"];
const PARSE: usize = 2;

/// The time for each job, which the files of a group share.
const BUDGET: Duration = Duration::from_millis(200);

/// Each row has the geometric means of a group, so that a producer with many files counts no more than another.
pub fn run(groups: &[Group]) -> Result<()> {
    let mut table = Table::new(&HEADINGS);
    let mut parses = Vec::new();
    for Group { name, samples } in groups.iter().filter(|group| !group.samples.is_empty()) {
        let measure = |sample| measure(sample, BUDGET / samples.len() as u32);
        let files = samples.iter().map(measure).collect::<Result<Vec<_>>>()?;
        let means = (0..files[0].len()).map(|column| geometric_mean(files.iter().map(|file| file[column])));
        let slowest = files.iter().map(|file| file[PARSE]).fold(f64::INFINITY, f64::min);
        table.row(name, &means.chain([slowest]).collect::<Vec<_>>());
        parses.extend(files.iter().zip(samples).map(|(file, sample)| (file[PARSE], format!("{name}/{}", sample.name))));
    }
    table.finish();
    parses.sort_by(|a, b| a.0.total_cmp(&b.0));
    println!("\nThe slowest parses of {} files:", parses.len());
    parses.iter().take(10).for_each(|(share, file)| println!("{share:.2} {file}"));
    Ok(())
}

fn measure(Sample { name, text, .. }: &Sample, budget: Duration) -> Result<[f64; 7]> {
    let module = ptx::parse(text).with_context(|| name.clone())?;
    let mut buffer = Vec::new();
    let [scan, parse, print, check, json] = best_times_within(
        budget,
        [
            &mut job(|| yardstick::scan(black_box(text))),
            &mut job(|| ptx::parse(black_box(text))),
            &mut job(|| ptx::print(black_box(&module))),
            &mut job(|| ptx::check(black_box(&module))),
            &mut job(|| {
                buffer.clear();
                serde_json::to_writer(&mut buffer, &module)
            }),
        ],
    );
    let bytes = text.len() as f64;
    let heap = heap::peak(|| ptx::parse(text)) as f64 / bytes;
    Ok([bytes / 1e3, bytes / scan / 1e6, scan / parse, scan / print, scan / check, heap, json / parse])
}
