//! A module that is still in its file.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use ptx_ast::Version;

use crate::Error;
use crate::payload::Payload;

/// The architecture under which a fatbin files its code. It prints as `sm_90a`, and need not be one that the spec has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Architecture {
    pub(crate) number: u32,
    /// `a` or `f`.
    pub(crate) suffix: Option<char>,
}

impl Architecture {
    pub(crate) fn parse(name: &str) -> Option<Self> {
        let suffix = ['a', 'f'].into_iter().find(|&suffix| name.ends_with(suffix));
        let number = name.strip_prefix("sm_")?.trim_end_matches(['a', 'f']).parse().ok()?;
        Some(Self { number, suffix })
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.number)?;
        self.suffix.iter().try_for_each(|suffix| write!(f, "{suffix}"))
    }
}

/// A PTX module in a file, with what the file says about it. Its names can be any text, so make no path of them.
#[derive(Clone)]
#[non_exhaustive]
pub struct PackedModule<'a> {
    /// Its position among the file's modules, from 1.
    pub number: usize,
    /// The architecture that it was compiled for.
    pub architecture: Option<Architecture>,
    /// Its version of the PTX ISA.
    pub version: Option<Version>,
    /// The member of an archive that holds it.
    pub member: Option<Arc<str>>,
    /// Its name in the fatbin. With `-G` or `-lineinfo`, nvcc gives it that of the source file.
    pub identifier: Option<String>,
    /// The options for ptxas, such as `--compile-only` for relocatable code.
    pub ptxas_options: Option<String>,
    /// In the output of cuobjdump, the line on which it starts, from 1.
    pub line: Option<usize>,
    payload: Arc<Payload<'a>>,
    /// Its place in the decompressed payload.
    range: Range<u64>,
}

impl<'a> PackedModule<'a> {
    pub(crate) fn new(payload: Arc<Payload<'a>>, range: Range<u64>) -> Self {
        let (architecture, version, member, identifier, ptxas_options, line) = Default::default();
        Self { number: 0, architecture, version, member, identifier, ptxas_options, line, payload, range }
    }

    /// Reads and decompresses its text, without the final NUL. Several threads may do so at once.
    ///
    /// # Errors
    /// If it is damaged, larger than 2 GiB or cannot be read. The file's other modules may still be sound.
    pub fn bytes(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = self.payload.read(self.range.clone())?;
        // The driver and cuobjdump take a module as a C string.
        bytes.truncate(memchr::memchr(0, &bytes).unwrap_or(bytes.len()));
        Ok(bytes)
    }

    /// [`PackedModule::bytes`], with U+FFFD for those that are not UTF-8.
    ///
    /// # Errors
    /// As for [`PackedModule::bytes`].
    pub fn text(&self) -> Result<String, Error> {
        Ok(String::from_utf8(self.bytes()?).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()))
    }

    /// A name that no other module of `file` has, such as `app.2.sm_80.ptx`. Only numbers come from inside the file.
    pub fn file_name(&self, file: &Path) -> String {
        let stem = file.file_stem().map_or("module".into(), |stem| stem.to_string_lossy());
        match self.architecture {
            Some(architecture) => format!("{stem}.{}.{architecture}.ptx", self.number),
            None => format!("{stem}.{}.ptx", self.number),
        }
    }
}

impl fmt::Debug for PackedModule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PackedModule")
            .field("number", &self.number)
            .field("architecture", &self.architecture)
            .field("member", &self.member)
            .finish_non_exhaustive()
    }
}

/// The text of a field, unless it is blank.
pub(crate) fn field_text(bytes: &[u8]) -> Option<String> {
    Some(String::from_utf8_lossy(bytes.trim_ascii()).into_owned()).filter(|text| !text.is_empty())
}
