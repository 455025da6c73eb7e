//! Assembles whole files, and remembers the results.

use std::time::Duration;

use anyhow::{Result, ensure};
use object::{Object, ObjectSection};
use ptx::ast::ISA;
use ptx_oracle::{Exit, Ptxas};

use super::Context;
use super::cache::digest;
use super::files::{Expected, File};
use super::scan::scan;

const TIMEOUT: Duration = Duration::from_secs(900);

/// Without this option, a `.loc` alone puts the text of the module into the cubin.
pub const NO_DEBUG_INFO: &str = "-suppress-debug-info";

/// What ptxas makes of a text.
#[derive(serde::Serialize, serde::Deserialize)]
pub enum Assembly {
    /// The digests of the cubin and of its `.debug_*` sections.
    Done {
        cubin: u64,
        debug_sections: u64,
    },
    /// The first error.
    Refused {
        line: Option<usize>,
        message: String,
    },
    Crashed,
}

pub fn assemble(context: &Context, ptxas: &Ptxas, text: &[u8], options: &[&str]) -> Result<Assembly> {
    let question = digest((ptxas.release(), options, text));
    if let Some(assembly) = context.cache.get(question) {
        return Ok(assembly);
    }
    let run = ptxas.run(text, options, TIMEOUT)?;
    ensure!(run.exit != Exit::TimedOut, "ptxas did not finish in {TIMEOUT:?}");
    let assembly = match (run.exit, run.errors.into_iter().next()) {
        (Exit::Accepted, _) => {
            let debug = sections(&run.cubin, |name| name.starts_with(".debug_"))?;
            Assembly::Done { cubin: digest(&run.cubin), debug_sections: digest(debug) }
        }
        (_, Some(error)) => Assembly::Refused { line: error.line, message: error.text },
        // It may have been killed from outside, so this is not remembered.
        (_, None) => return Ok(Assembly::Crashed),
    };
    context.cache.put(question, &assembly)?;
    Ok(assembly)
}

/// The contents of the sections of a cubin with a name that is `wanted`. A parse alone gives no cubin, and so none.
pub fn sections(cubin: &[u8], wanted: impl Fn(&str) -> bool) -> Result<Vec<&[u8]>> {
    if cubin.is_empty() {
        return Ok(Vec::new());
    }
    let file = object::File::parse(cubin)?;
    let chosen = file.sections().filter(|section| section.name().is_ok_and(&wanted));
    Ok(chosen.map(|section| section.data()).collect::<Result<_, _>>()?)
}

/// A way to assemble a file.
pub struct Recipe<'a> {
    pub ptxas: &'a Ptxas,
    /// Such as `90a`.
    pub architecture: String,
    /// `-c` keeps uncalled functions and allows external ones, but refuses some old modules.
    compile_only: bool,
}

impl Recipe<'_> {
    /// Assembles without optimisation, which would hide differences.
    pub fn assemble(&self, context: &Context, text: &[u8], extra: &[&str]) -> Result<Assembly> {
        self.with_options(extra, |options| assemble(context, self.ptxas, text, options))
    }

    /// The digest of the code of all functions, if ptxas takes the text.
    pub fn machine_code(&self, text: &str) -> Result<Option<u64>> {
        let run = self.with_options(&[NO_DEBUG_INFO], |options| self.ptxas.run(text.as_bytes(), options, TIMEOUT))?;
        Ok((run.exit == Exit::Accepted).then_some(digest(sections(&run.cubin, |name| name.starts_with(".text."))?)))
    }

    fn with_options<T>(&self, extra: &[&str], run: impl FnOnce(&[&str]) -> T) -> T {
        let architecture = format!("-arch=sm_{}", self.architecture);
        let mut options = [&[architecture.as_str(), "-O0"], extra].concat();
        options.extend(self.compile_only.then_some("-c"));
        run(&options)
    }
}

/// The newest ptxas that takes a file, or else what the newest says of it.
pub fn find_recipe<'a>(context: &'a Context, file: &File) -> Result<Result<Recipe<'a>, Assembly>> {
    let scanned = scan(&file.text());
    let attempt = |ptxas: &'a Ptxas, compile_only| {
        let name = scanned.target().unwrap_or_default();
        let known = ISA.target(name).and_then(|target| ptxas.architecture(target));
        let all = ptxas.architectures();
        let architecture = known.unwrap_or_else(|| all.iter().find(|a| name.ends_with(*a)).unwrap_or(&all[0])).into();
        let recipe = Recipe { ptxas, architecture, compile_only };
        recipe.assemble(context, &file.bytes, &[NO_DEBUG_INFO]).map(|assembly| match assembly {
            Assembly::Done { .. } => Ok(recipe),
            failure => Err(failure),
        })
    };

    let first = attempt(&context.ptxas, true)?;
    if first.is_ok() || matches!(file.expected, Expected::Invalid(_)) {
        return Ok(first);
    }
    let second = attempt(&context.ptxas, false)?;
    if second.is_err() {
        for (ptxas, compile_only) in context.older_ptxas()?.iter().flat_map(|ptxas| [(ptxas, true), (ptxas, false)]) {
            if let Ok(recipe) = attempt(ptxas, compile_only)? {
                return Ok(Ok(recipe));
            }
        }
    }
    // `-c` has objections of its own, which name no line.
    Ok(if matches!(first, Err(Assembly::Refused { line: Some(_), .. })) { second.or(first) } else { second })
}

impl std::fmt::Display for Assembly {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Done { .. } => f.write_str("ptxas takes it"),
            Self::Refused { line: Some(line), message } => write!(f, "ptxas refuses line {line}: {message}"),
            Self::Refused { line: None, message } => write!(f, "ptxas refuses it: {message}"),
            Self::Crashed => f.write_str("ptxas crashes"),
        }
    }
}
