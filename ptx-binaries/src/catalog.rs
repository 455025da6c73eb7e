//! Collects what the readers of each format find.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::payload::{Payload, Stored};
use crate::source::{Source, length};
use crate::{Architecture, Error, ErrorKind, Format, PackedModule};

/// A few kilobytes of zstd can stand for gigabytes. The PTX of cuRAND expands at most 7 times.
const MOST_EXPANSION: u64 = 1000;
/// A long constant array expands further, so this much is always allowed.
const ALLOWANCE: u64 = 64 << 20;
/// How many architectures a message names.
const SHOWN_ARCHITECTURES: usize = 16;

pub(crate) struct Catalog<'a> {
    pub source: Source<'a>,
    /// The member of an archive that is being read.
    pub member: Option<Arc<str>>,
    /// The architectures of the code that is not PTX.
    pub other_code: BTreeSet<Architecture>,
    /// Whether a cubin has lines of PTX for debuggers.
    pub has_debug_text: bool,
    modules: Vec<PackedModule<'a>>,
    decompressed_size: u64,
}

impl<'a> Catalog<'a> {
    pub fn new(source: Source<'a>) -> Self {
        let (member, other_code, has_debug_text, modules, decompressed_size) = Default::default();
        Self { source, member, other_code, has_debug_text, modules, decompressed_size }
    }

    /// Notes the bytes that hold this many modules.
    pub fn payload(&mut self, stored: Stored, modules: usize) -> Arc<Payload<'a>> {
        if modules > 0 {
            self.decompressed_size = self.decompressed_size.saturating_add(stored.size);
        }
        Payload::new(self.source.clone(), stored, modules)
    }

    pub fn add(&mut self, mut module: PackedModule<'a>) {
        (module.number, module.member) = (self.modules.len() + 1, self.member.clone());
        self.modules.push(module);
    }

    pub fn require_credible_size(&self) -> Result<(), Error> {
        let (size, decompressed) = (length(&self.source.all()), self.decompressed_size);
        if decompressed <= size.saturating_mul(MOST_EXPANSION).saturating_add(ALLOWANCE) {
            return Ok(());
        }
        let message = format!(
            "its fatbins claim {decompressed} bytes of PTX, over {MOST_EXPANSION} times the file's {size} bytes"
        );
        Err(Error::new(ErrorKind::ExpandsTooFar, message))
    }

    pub fn finish(self, format: Option<Format>) -> Result<Vec<PackedModule<'a>>, Error> {
        if !self.modules.is_empty() {
            return Ok(self.modules);
        }
        let mut message = format!("this {} holds no PTX", format.map_or("file".into(), |format| format.to_string()));
        if self.has_debug_text {
            message += " module; `readelf -p .nv_debug_ptx_txt` prints the lines of PTX that it keeps for debuggers";
        } else if format == Some(Format::Cubin) {
            message += ", only machine code";
        } else if !self.other_code.is_empty() {
            let names: Vec<_> = self.other_code.iter().take(SHOWN_ARCHITECTURES).map(ToString::to_string).collect();
            let more = if names.len() < self.other_code.len() { " and more" } else { "" };
            message += &format!(", only other code for {}{more}", names.join(", "));
        }
        Err(Error::new(ErrorKind::NoPtx, message))
    }
}
