//! What every suite gets.

use std::hash::Hash;
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::{Result, ensure};
use ptx::ast::ISA;
use ptx::ast::tables::InstructionInfo;
use ptx_oracle::{Generator, Ptxas};

use super::cache::{Cache, digest};
use super::tools::{OLDER_PTXAS, PTXAS, Tools};
use super::{DEFAULT_SEED, Options};

pub struct Context {
    pub options: Options,
    /// The ptxas that the checker follows, or the one given with `--ptxas`.
    pub ptxas: Ptxas,
    pub tools: Tools,
    pub cache: Cache,
    /// The folder with the corpus, if it exists.
    pub shared: Option<PathBuf>,
    older_ptxas: OnceLock<Vec<Ptxas>>,
}

impl Context {
    pub fn new(options: Options) -> Result<Self> {
        for path in options.dirs.iter().chain(&options.shared) {
            ensure!(path.exists(), "`{}` does not exist", path.display());
        }
        for prefix in &options.only {
            let is_known = ISA.instructions.iter().any(|info| has_prefix(info.name, prefix));
            ensure!(is_known, "no instruction's name starts with `{prefix}`");
        }
        let folder = options.tools.clone().unwrap_or_else(|| crate::root().join("target/tools"));
        let cache = Cache::open(&folder.join("cache.tsv"))?;
        let tools = Tools::new(folder);
        let ptxas = match &options.ptxas {
            Some(path) => Ptxas::open(path)?,
            None => tools.ptxas(&PTXAS)?,
        };
        let shared = options.shared.clone().or_else(|| Some(crate::root().parent()?.join("shared")));
        let shared = shared.filter(|shared| shared.join("conformance").is_dir());
        Ok(Self { options, ptxas, tools, cache, shared, older_ptxas: OnceLock::new() })
    }

    /// The builds for modules that the newest no longer takes; none with `--ptxas`.
    pub fn older_ptxas(&self) -> Result<&[Ptxas]> {
        if self.options.ptxas.is_some() {
            return Ok(&[]);
        }
        if let Some(builds) = self.older_ptxas.get() {
            return Ok(builds);
        }
        let builds = OLDER_PTXAS.iter().map(|pin| self.tools.ptxas(pin)).collect::<Result<_>>()?;
        Ok(self.older_ptxas.get_or_init(|| builds))
    }

    /// Builds `ptx-tools`, and gives its path.
    pub fn build_ptx_tools(&self) -> Result<PathBuf> {
        self.build_program("ptx-tools")
    }

    /// Builds one of the workspace's programs, and gives its path.
    pub fn build_program(&self, name: &str) -> Result<PathBuf> {
        Ok(build("--package", name)?.join(name))
    }

    /// Builds one of the examples, and gives its path.
    pub fn build_example(&self, name: &str) -> Result<PathBuf> {
        Ok(build("--example", name)?.join("examples").join(name))
    }

    /// Whether `--only` lets this instruction in.
    pub fn selects(&self, name: &str) -> bool {
        self.options.only.is_empty() || self.options.only.iter().any(|prefix| has_prefix(name, prefix))
    }

    /// The instructions that `--only` lets in.
    pub fn instructions(&self) -> Vec<&'static InstructionInfo> {
        ISA.instructions.iter().copied().filter(|info| self.selects(info.name)).collect()
    }

    /// A generator with a stream of its own for `purpose`, so that `--only` changes no instruction's cases.
    pub fn generator(&self, purpose: impl Hash) -> Generator {
        Generator::new(&ISA, self.ptxas.newest_version(), digest((self.options.seed, purpose)))
    }

    /// How many cases to try: `slice`, or `full` with `--full`.
    pub fn amount(&self, slice: usize, full: usize) -> usize {
        if self.options.full { full } else { slice }
    }

    /// Whether the run has the settings that the snapshots were made with.
    pub fn has_snapshot_settings(&self) -> bool {
        self.options.seed == DEFAULT_SEED && !self.options.full && self.options.ptxas.is_none()
    }
}

/// Builds with the profile of this program, and gives the folder of the results.
fn build(kind: &str, name: &str) -> Result<PathBuf> {
    let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
    crate::output_of(crate::cargo(crate::root()).args(["build", kind, name, "--profile", profile]))?;
    Ok(std::env::current_exe()?.with_file_name(""))
}

fn has_prefix(name: &str, prefix: &str) -> bool {
    name.starts_with(prefix) || prefix.strip_suffix('.') == Some(name)
}
