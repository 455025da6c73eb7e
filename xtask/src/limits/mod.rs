//! `cargo xtask limits`: runs every command on huge and hostile input, under caps. See `docs/limits.md`.

mod inputs;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use self::inputs::{Expected, INPUTS, Input, containers};

/// 2 GiB of address space, a 2 MiB stack and 10 seconds of CPU time, which a busy machine does not stretch.
const CAPPED: &str = r#"ulimit -v 2097152 -s 2048 -t 10 && TIMEFORMAT=%3U && time "$@""#;

const COMMANDS: &[&str] = &[
    "fmt",
    "check",
    "check --format json",
    "lint",
    "requires",
    "retarget --version min",
    "info",
    "extract --kernel k",
    "strip --debug --unused",
    "fmt --renumber",
    "link kernels/saxpy.ptx",
    "cfg",
    "dump",
];

/// How much longer ten times the input may take. Caches make it more than 10, and quadratic work makes it 100.
const MOST_GROWTH: f64 = 30.0;
/// Shorter times are mostly noise.
const SHORTEST_SECONDS: f64 = 0.02;
/// A refusal that is longer is not clear.
const MOST_MESSAGE_BYTES: usize = 64 << 10;

#[derive(clap::Args)]
pub struct Options {
    /// Only the inputs whose names contain one of these.
    #[arg(long, value_delimiter = ',', value_name = "WORD,...")]
    only: Vec<String>,
    /// The `ptx-tools` to run [default: a release build of the workspace's].
    #[arg(long, value_name = "PATH")]
    program: Option<PathBuf>,
}

/// Tries the chosen inputs, and tells whether all passed.
pub fn run(Options { only, program }: Options) -> Result<bool> {
    let lists = [(INPUTS, COMMANDS)].into_iter().chain(containers::LISTS);
    let mut inputs: Vec<_> = lists.flat_map(|(inputs, commands)| inputs.iter().map(move |it| (it, commands))).collect();
    inputs.retain(|(input, _)| only.is_empty() || only.iter().any(|word| input.name.contains(word)));
    ensure!(!inputs.is_empty(), "no input has such a name");
    let program = program.map_or_else(build, |path| Ok(std::path::absolute(path)?))?;
    let passed = inputs.par_iter().map(|(it, commands)| examine(&program, it, commands)).collect::<Result<Vec<_>>>()?;
    let count = passed.iter().filter(|&&passed| passed).count();
    println!("{count} of {} inputs pass all their commands", inputs.len());
    Ok(count == inputs.len())
}

fn build() -> Result<PathBuf> {
    crate::output_of(crate::cargo(crate::root()).args(["build", "--release", "--package", "ptx-tools"]))?;
    let profiles = std::env::current_exe()?.parent().context("xtask is in a folder")?.with_file_name("release");
    Ok(profiles.join("ptx-tools"))
}

/// Prints a line on the slowest command, and one for each that fails.
fn examine(program: &Path, input: &Input, commands: &[&str]) -> Result<bool> {
    let folder = tempfile::tempdir()?;
    let [small, large] = ["small.ptx", "large.ptx"].map(|name| folder.path().join(name));
    fs::write(&small, (input.make)(input.size / 10))?;
    fs::write(&large, (input.make)(input.size))?;

    let (mut slowest, mut faults) = ((0.0, ""), String::new());
    for command in commands {
        let measure = || {
            let mut seconds = time(program, command, &large, input.expected)?;
            if seconds > MOST_GROWTH * SHORTEST_SECONDS {
                // Other work on the machine only ever adds time.
                seconds = seconds.min(time(program, command, &large, input.expected)?);
                let growth = seconds / time(program, command, &small, input.expected)?.max(SHORTEST_SECONDS);
                ensure!(growth <= MOST_GROWTH, "{seconds:.2} s is {growth:.0} times as long as for a tenth");
            }
            Ok(seconds)
        };
        match measure() {
            Ok(seconds) if seconds >= slowest.0 => slowest = (seconds, command),
            Ok(_) => {}
            Err(error) => faults += &format!("\n        {command}: {error:#}"),
        }
    }
    let (verdict, (seconds, command)) = (if faults.is_empty() { "ok  " } else { "FAIL" }, slowest);
    let megabytes = fs::metadata(&large)?.len() as f64 / 1e6;
    println!("{verdict}  {:<28}{megabytes:5.1} MB  {seconds:5.2} s ({command}){faults}", input.name);
    Ok(faults.is_empty())
}

/// The CPU seconds of a command that gives a result or a clear refusal. The system's share is left out: what a fresh
/// page costs varies many times over on a virtual machine.
fn time(program: &Path, command: &str, file: &Path, expected: Expected) -> Result<f64> {
    let mut shell = Command::new("bash");
    shell.args(["-c", CAPPED, "bash"]).arg(program).args(command.split(' ')).arg(file);
    let output = shell
        .current_dir(crate::root())
        .env("LC_ALL", "C")
        .stdout(Stdio::null())
        .output()
        .context("cannot run bash")?;
    let errors = String::from_utf8_lossy(&output.stderr);
    let (messages, times) = errors.trim_end().rsplit_once('\n').unwrap_or(("", errors.trim_end()));
    // With JSON, faults are on standard output.
    let explains = |words| command.ends_with("json") || messages.contains(words);
    let is_expected = match (output.status.code(), expected) {
        (Some(0), Expected::Valid | Expected::Either) => true,
        (Some(1), Expected::Valid | Expected::Either) if command == "lint" && explains("warning") => true,
        (Some(1 | 2), Expected::Either) => explains("error"),
        (Some(1), Expected::Refused(words)) => explains(words),
        _ => false,
    };
    if !is_expected {
        bail!("{}: {:.200}", output.status, messages.trim_start().lines().next().unwrap_or_default());
    }
    ensure!(messages.len() <= MOST_MESSAGE_BYTES, "its messages have {} bytes", messages.len());
    times.parse().context("bash gave no time")
}
