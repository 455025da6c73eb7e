//! What the build scripts of the generated crates run.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use ptx_tables::Isa;

use crate::{Output, Source, SpecError, api, emit, load};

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

/// Resolves `base` together with `extra`, which may only add to the generated API.
///
/// # Errors
/// A fault in a file, or the first extra file that changes an existing name or type.
pub fn load_extended(base: Vec<Source>, extra: Vec<Source>) -> Result<&'static Isa, SpecError> {
    let with = |count: usize| load(base.iter().chain(&extra[..count]).copied());
    let extended = with(extra.len())?;
    if extra.is_empty() {
        return Ok(extended);
    }
    let original = with(0)?;
    let lost = api::removed(original, extended);
    let Some(first) = lost.first() else { return Ok(extended) };

    let breaks = |&count: &usize| with(count).is_ok_and(|partial| !api::removed(original, partial).is_empty());
    let source = extra[(1..extra.len()).find(breaks).unwrap_or(extra.len()) - 1];
    let instruction = original.instructions.iter().find(|info| first.owner == format!("struct {}", info.type_name));
    let forms =
        crate::syntax::parse(source)?.entries.into_iter().flat_map(|entry| entry.blocks).flat_map(|block| block.forms);
    let place = forms.map(|form| form.text).find(|text| instruction.is_some_and(|info| text.starts_with(info.name)));
    let changes: Vec<_> = lost.iter().map(|item| format!("`{item}`")).collect();
    let message = format!("{} may only add to the API, but would change {}", source.name, changes.join(" and "));
    Err(SpecError { message, place })
}
