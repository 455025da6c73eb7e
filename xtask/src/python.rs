//! `cargo xtask python`: builds the Python package as pip would for a user, and tests what gets installed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::conform::tools::{PTXAS, Tools};
use crate::{output_of, root};

#[derive(clap::Args)]
pub struct Options {
    /// Test this wheel, instead of building one.
    #[arg(long, value_name = "FILE")]
    wheel: Option<PathBuf>,
    /// The assembler that judges the tests' PTX, instead of the pinned one.
    #[arg(long, value_name = "PATH")]
    ptxas: Option<PathBuf>,
    /// Where NVIDIA's programs are installed [default: target/tools].
    #[arg(long, value_name = "DIR", env = "PTX_XTASK_TOOLS")]
    tools: Option<PathBuf>,
}

/// Each is a Python module with its arguments.
const CHECKS: [(&str, &[&str]); 5] = [
    ("ruff", &["format", "--check"]),
    ("ruff", &["check"]),
    ("mypy", &[]),
    ("mypy.stubtest", &["ptx_tools"]),
    ("pytest", &["--quiet"]),
];

/// Whether every check passes.
pub fn run(options: &Options) -> Result<bool> {
    let folder = options.tools.clone().unwrap_or_else(|| root().join("target/tools"));
    fs::create_dir_all(&folder)?;
    let ptxas = match &options.ptxas {
        Some(path) => std::path::absolute(path)?,
        None => Tools::new(folder).program(&PTXAS)?,
    };
    let environment = Environment::new()?;
    environment.install(&options.wheel.clone().map_or_else(|| environment.build_wheel(), Ok)?)?;

    let mut passed = true;
    for (module, arguments) in CHECKS {
        println!("{module} {}", arguments.join(" "));
        let mut check = environment.module(module);
        passed &= check.args(arguments).current_dir(root().join("python")).env("PTXAS", &ptxas).status()?.success();
    }
    println!("{}", if passed { "passed" } else { "failed" });
    Ok(passed)
}

/// A fresh virtual environment outside the checkout, with the tools that build and test the package.
pub struct Environment(TempDir);

impl Environment {
    pub fn new() -> Result<Self> {
        println!("a fresh Python environment");
        let environment = Self(tempfile::tempdir()?);
        output_of(Command::new("python3").args(["-m", "venv"]).arg(environment.path("venv")))?;
        let requirements = root().join("python/requirements-dev.txt");
        output_of(environment.module("pip").args(["install", "--requirement"]).arg(requirements))?;
        Ok(environment)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn interpreter(&self) -> PathBuf {
        self.path("venv/bin/python")
    }

    /// The command that runs a Python module.
    pub fn module(&self, name: &str) -> Command {
        let mut command = Command::new(self.interpreter());
        command.args(["-m", name]).env_remove("PYTHONPATH");
        command
    }

    /// Makes the source distribution, and a wheel from that alone.
    pub fn build_wheel(&self) -> Result<PathBuf> {
        println!("the source distribution, and a wheel from it");
        let [archives, sources, wheels] = ["archives", "sources", "wheels"].map(|name| self.path(name));
        output_of(self.module("maturin").args(["sdist", "--out"]).arg(&archives).current_dir(root().join("python")))?;
        fs::create_dir(&sources)?;
        // With the archive's fixed times, cargo would take the crates of an earlier run for these.
        output_of(Command::new("tar").arg("-xmzf").arg(only_entry(&archives)?).current_dir(&sources))?;

        let mut pip = self.module("pip");
        pip.args(["wheel", "--no-deps", "--wheel-dir"]).arg(&wheels).arg(only_entry(&sources)?);
        output_of(pip.env("CARGO_TARGET_DIR", root().join("target/python")))?;
        only_entry(&wheels)
    }

    pub fn install(&self, wheel: &Path) -> Result<()> {
        output_of(self.module("pip").args(["install", "--no-index"]).arg(wheel)).map(drop)
    }
}

fn only_entry(folder: &Path) -> Result<PathBuf> {
    let mut entries = fs::read_dir(folder)?;
    let first = entries.next().with_context(|| format!("{} is empty", folder.display()))?;
    ensure!(entries.next().is_none(), "{} has more than one entry", folder.display());
    Ok(first?.path())
}
