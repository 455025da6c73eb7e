//! What the build scripts of the generated crates run.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use crate::{Output, Source, emit, load_extended};

const EXTRA_SPEC: &str = "PTX_EXTRA_SPEC";

/// Writes `outputs` to `OUT_DIR`, from `files` and the folder that `PTX_EXTRA_SPEC` names. A fault fails the build.
pub fn build(files: &[(&'static str, &'static str)], outputs: impl IntoIterator<Item = Output>) -> ExitCode {
    match generate(Source::embedded(files), outputs) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn generate(base: Vec<Source>, outputs: impl IntoIterator<Item = Output>) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed={EXTRA_SPEC}");
    let mut extra = Vec::new();
    if let Some(folder) = env::var_os(EXTRA_SPEC).filter(|folder| !folder.is_empty()) {
        // A build script runs in its package's folder, but the user means a path from their own.
        let folder = PathBuf::from(env::var_os("PWD").unwrap_or_default()).join(folder);
        println!("cargo::rerun-if-changed={}", folder.display());
        extra = Source::read(&folder).map_err(|error| format!("error: cannot read {EXTRA_SPEC}: {error}"))?;
        if extra.is_empty() {
            println!("cargo::warning={EXTRA_SPEC}: there is no `.ptxspec` file in {}", folder.display());
        }
    }
    let isa = load_extended(base, extra)?;
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("error: OUT_DIR is not set")?);
    for output in outputs {
        // Only the types are linked from rustdoc, and laying out the rest would slow every build.
        let tokens = output.tokens(isa);
        let code = if output == Output::Types { emit::pretty(tokens) } else { tokens.to_string() };
        fs::write(folder.join(output.file_name()), code)?;
    }
    Ok(())
}
