//! What the benchmarks share: inputs, timing and tables.

pub mod yardstick;

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ptx::ast::{Item, ItemKind};

/// One input.
pub struct Sample {
    /// The file's name.
    pub name: String,
    /// Where it is.
    pub path: PathBuf,
    /// Its text.
    pub text: String,
}

/// The root of the workspace.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package is a folder of the workspace")
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn modules_in(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(entries(folder)?.into_iter().filter(|path| file_name(path).ends_with(".ptx")).collect())
}

/// The corpus's folders of valid modules, one for each producer. There are none if there is no corpus.
fn producer_folders() -> Vec<PathBuf> {
    let folders = entries(&root().join("../shared/corpus"));
    let folders = folders.inspect_err(|error| eprintln!("note: only the small kernels are measured: {error:#}"));
    folders.into_iter().flatten().filter(|path| path.is_dir() && file_name(path) != "invalid").collect()
}

fn read(path: PathBuf) -> Result<Sample> {
    let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(Sample { name: file_name(&path), text: String::from_utf8_lossy_owned(bytes), path })
}

/// Reads these files. With none: the project's small kernels, and the corpus's `bench_*` files.
///
/// # Errors
/// If a file cannot be read.
pub fn samples(mut paths: Vec<PathBuf>) -> Result<Vec<Sample>> {
    if paths.is_empty() {
        paths = modules_in(&root().join("kernels"))?;
        for folder in producer_folders() {
            paths.extend(modules_in(&folder)?.into_iter().filter(|path| file_name(path).starts_with("bench_")));
        }
    }
    paths.into_iter().map(read).collect()
}

/// Samples that share a row of a table.
pub struct Group {
    /// The producer or the file.
    pub name: String,
    /// Its modules.
    pub samples: Vec<Sample>,
}

/// Each of these files alone. With none: the modules of each producer, but for those that are mostly initialisers.
///
/// # Errors
/// If a file cannot be read.
pub fn groups(paths: &[PathBuf]) -> Result<Vec<Group>> {
    let alone = |path: &PathBuf| Ok(Group { name: file_name(path), samples: vec![read(path.clone())?] });
    if !paths.is_empty() {
        return paths.iter().map(alone).collect();
    }
    let mut folders = producer_folders();
    if folders.is_empty() {
        folders.push(root().join("kernels"));
    }
    let producer = |folder: PathBuf| {
        let mut samples = modules_in(&folder)?.into_iter().map(read).collect::<Result<Vec<_>>>()?;
        samples.retain(|sample| !is_mostly_initializers(&sample.text));
        Ok(Group { name: file_name(&folder), samples })
    };
    folders.into_iter().map(producer).collect()
}

/// Such a file parses several times as fast as code does, and would flatter a mean.
fn is_mostly_initializers(text: &str) -> bool {
    let has_initializer = |item: &Item| match &item.kind {
        ItemKind::Declaration(declaration) => declaration.variables.iter().any(|it| it.initializer.is_some()),
        _ => false,
    };
    let spans = ptx::items(text).flatten().filter(has_initializer).filter_map(|item| item.origin().span());
    spans.map(|span| span.range().len()).sum::<usize>() > text.len() / 2
}

/// Wraps a job for [`best_times`]. Its result is dropped within the time.
pub fn job<T>(mut run: impl FnMut() -> T) -> impl FnMut() {
    move || drop(black_box(run()))
}

/// The shortest time of each job, in seconds. They take turns, so that a noisy spell slows all alike.
pub fn best_times<const N: usize>(jobs: [&mut dyn FnMut(); N]) -> [f64; N] {
    best_times_within(Duration::from_millis(250), jobs)
}

/// [`best_times`], with about this much time for each job.
pub fn best_times_within<const N: usize>(budget: Duration, mut jobs: [&mut dyn FnMut(); N]) -> [f64; N] {
    const BATCH: Duration = Duration::from_micros(500);
    let time = |job: &mut dyn FnMut(), repeats: u32| {
        let start = Instant::now();
        (0..repeats).for_each(|_| job());
        start.elapsed()
    };
    let repeats = jobs.each_mut().map(|job| (BATCH.div_duration_f64(time(job, 1).min(time(job, 1))) as u32).max(1));
    let (start, mut best, mut rounds) = (Instant::now(), [f64::INFINITY; N], 0);
    while rounds < 5 || start.elapsed() < budget * N as u32 {
        for ((job, best), repeats) in jobs.iter_mut().zip(&mut best).zip(repeats) {
            *best = best.min(time(job, repeats).as_secs_f64() / f64::from(repeats));
        }
        rounds += 1;
    }
    best
}

/// The geometric mean.
pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value.ln(), count + 1.0));
    (sum / count).exp()
}

/// Prints a Markdown table as its rows come in.
pub struct Table {
    rows: Vec<Vec<f64>>,
}

impl Table {
    /// Prints the headings.
    pub fn new(headings: &[&str]) -> Self {
        println!("\n| {} |\n|---|{}", headings.join(" | "), "--:|".repeat(headings.len() - 1));
        Self { rows: Vec::new() }
    }

    /// Prints a row. NaN stands for a missing figure.
    pub fn row(&mut self, name: &str, values: &[f64]) {
        let cell = |&value: &f64| match value {
            _ if value.is_nan() => "-".into(),
            100.0.. => format!("{value:.0}"),
            10.0.. => format!("{value:.1}"),
            0.1.. => format!("{value:.2}"),
            _ => format!("{value:.3}"),
        };
        println!("| {name} | {} |", values.iter().map(cell).collect::<Vec<String>>().join(" | "));
        self.rows.push(values.to_vec());
    }

    /// Prints the geometric mean of the figures in each column, and gives those.
    pub fn finish(mut self) -> Vec<f64> {
        let column = |index: usize| self.rows.iter().map(move |row| row[index]).filter(|value| !value.is_nan());
        let means: Vec<_> = (0..self.rows.first().map_or(0, Vec::len)).map(column).map(geometric_mean).collect();
        self.row("**geometric mean**", &means);
        means
    }
}
