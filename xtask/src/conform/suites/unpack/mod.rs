//! `ptx-tools unpack` must write what cuobjdump extracts, from NVIDIA's libraries and from each kind of build.

mod builds;
mod speed;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};

use crate::conform::tools::{CUOBJDUMP, CURAND};
use crate::conform::{Context, Outcome, progress};
use crate::output_of;

pub fn run(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let release = build_release()?;
    let programs = Programs { ours: release.join("ptx-tools"), cuobjdump: context.tools.program(&CUOBJDUMP)? };
    let timer = speed::Timer(release.join("examples/time_unpack"));

    for wheel in &CURAND {
        let library = context.tools.program(wheel)?;
        let count = programs.compare(&library, &[]).context(wheel.package)?;
        outcome
            .require(true, format!("{}: its {count} modules are those of cuobjdump, and pass `check`", wheel.package));
        timer.require_near_parse(outcome, &library)?;
    }

    let folder = tempfile::tempdir()?;
    let files = builds::all(context, folder.path())?;
    // Without `-all`, cuobjdump leaves out the relocatable code of a linked program.
    let results = progress::map("files", &files, |file| Ok(programs.compare(&folder.path().join(file), &["-all"])))?;
    let faults: Vec<_> =
        files.iter().zip(results).filter_map(|(file, result)| Some(format!("{file}: {:#}", result.err()?))).collect();
    outcome.require_all(files.len(), "files from nvcc and fatbinary have the modules of cuobjdump", &faults)?;
    timer.require_linear(outcome, &folder.path().join(builds::PADDED))
}

/// Times mean something only with optimisation. Gives the folder of the results.
fn build_release() -> Result<PathBuf> {
    let arguments = ["build", "--release", "--package", "ptx-tools", "--bins", "--example", "time_unpack"];
    output_of(crate::cargo(crate::root()).args(arguments))?;
    Ok(std::env::current_exe()?.parent().context("xtask is in a folder")?.with_file_name("release"))
}

struct Programs {
    ours: PathBuf,
    cuobjdump: PathBuf,
}

/// A module that has been written to a file.
struct Extracted {
    architecture: String,
    text: String,
}

impl Programs {
    /// Compares the modules of a file, and those of cuobjdump's printout of it. Gives their number.
    fn compare(&self, file: &Path, options: &[&str]) -> Result<usize> {
        let folder = tempfile::tempdir()?;
        let cuobjdump = |action: &[&str]| {
            output_of(Command::new(&self.cuobjdump).args(options).args(action).arg(file).current_dir(&folder))
        };
        let listing = cuobjdump(&["-xptx", "all"])?;
        let lines = listing.lines().filter_map(|line| line.strip_prefix("Extracting PTX")?.split_once(": "));
        let theirs = read_all(lines.filter_map(|(_, rest)| Some(folder.path().join(rest.split(' ').next()?))))?;
        ensure!(!theirs.is_empty(), "cuobjdump finds no PTX");

        let printout = folder.path().join("printout.txt");
        fs::write(&printout, cuobjdump(&["-ptx"])?)?;
        for (file, is_exact) in [(file, true), (&printout, false)] {
            let (ours, name) = (self.unpack(file)?, file.display());
            ensure!(ours.len() == theirs.len(), "{name} gives {} modules for {}", ours.len(), theirs.len());
            for (number, (ours, theirs)) in (1..).zip(ours.iter().zip(&theirs)) {
                // A printout has blank lines around each module.
                let is_same = if is_exact { ours.text == theirs.text } else { ours.text.trim() == theirs.text.trim() };
                ensure!(is_same && ours.architecture == theirs.architecture, "module {number} of {name} differs");
            }
            output_of(Command::new(&self.ours).arg("check").arg(file))?;
        }
        Ok(theirs.len())
    }

    fn unpack(&self, file: &Path) -> Result<Vec<Extracted>> {
        let folder = tempfile::tempdir()?;
        let mut command = Command::new(&self.ours);
        let listing = output_of(command.args(["unpack", "--format", "json", "--out"]).arg(folder.path()).arg(file))?;
        let rows = listing.lines().map(serde_json::from_str).collect::<Result<Vec<serde_json::Value>, _>>()?;
        read_all(rows.iter().filter_map(|row| row["file"].as_str()).map(PathBuf::from))
    }
}

/// Both programs end a file's name with its architecture and `.ptx`.
fn read_all(paths: impl Iterator<Item = PathBuf>) -> Result<Vec<Extracted>> {
    let read = |path: PathBuf| {
        let architecture = path.with_extension("").extension().unwrap_or_default().to_string_lossy().into();
        Ok(Extracted { architecture, text: fs::read_to_string(&path).context(path.display().to_string())? })
    };
    paths.map(read).collect()
}
