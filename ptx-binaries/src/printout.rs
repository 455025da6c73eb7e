//! Cuts the text that `cuobjdump -ptx` prints into its modules.
//!
//! Each entry is a heading such as `Fatbin ptx code:`, lines of fields, and for PTX the module.

use std::io::{BufRead, BufReader, Read};

use crate::catalog::Catalog;
use crate::module::field_text;
use crate::payload::Stored;
use crate::{Architecture, Error, Format, PackedModule};

/// A line of cuobjdump's own that ends the entry before it.
enum Marker<'l> {
    Heading { is_ptx: bool },
    Member(&'l [u8]),
}

impl<'l> Marker<'l> {
    fn of(line: &'l [u8]) -> Option<Self> {
        let line = trimmed(line);
        if let Some(kind) = line.strip_circumfix(b"Fatbin ", b" code:") {
            Some(Self::Heading { is_ptx: kind == b"ptx" || kind == b"relocatable ptx" })
        } else {
            // The path of the archive comes first.
            line.strip_circumfix(b"member ", b":")?.rsplit(|&byte| byte == b':').next().map(Self::Member)
        }
    }
}

fn trimmed(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

/// Whether the first line that is neither blank nor a comment is one of cuobjdump's.
pub(crate) fn is_one(start: &[u8]) -> bool {
    let mut lines = start.split(|&byte| byte == b'\n').map(trimmed);
    lines.find(|line| !line.is_empty() && !line.starts_with(b"//")).and_then(Marker::of).is_some()
}

#[derive(Default)]
struct Entry {
    is_ptx: bool,
    fields: Fields,
    /// The offset and the line at which the fields have ended.
    code: Option<(u64, usize)>,
}

#[derive(Default)]
struct Fields {
    architecture: Option<Architecture>,
    version: Option<ptx_ast::Version>,
    identifier: Option<String>,
    ptxas_options: Option<String>,
}

impl Fields {
    fn read(&mut self, line: &[u8]) {
        let line = String::from_utf8_lossy(line);
        let Some((key, value)) = line.split_once('=') else { return };
        match key.trim() {
            "arch" => self.architecture = Architecture::parse(value.trim()),
            "code version" => self.version = value.trim().trim_matches(['[', ']']).replace(',', ".").parse().ok(),
            "identifier" => self.identifier = field_text(value.as_bytes()),
            "ptxasOptions" => self.ptxas_options = field_text(value.as_bytes()),
            _ => {}
        }
    }
}

pub(crate) fn read(catalog: &mut Catalog<'_>) -> Result<(), Error> {
    let source = catalog.source.clone();
    let mut reader = BufReader::with_capacity(1 << 16, source.window(source.all()));
    let (mut entry, mut line, mut offset) = (None::<Entry>, Vec::new(), 0);
    for number in 1.. {
        line.clear();
        // Only the start of a long line is kept.
        let mut size = reader.by_ref().take(Format::HEAD as u64).read_until(b'\n', &mut line)?;
        if size == 0 {
            break;
        } else if !line.ends_with(b"\n") {
            size += reader.skip_until(b'\n')?;
        }
        if let Some(marker) = Marker::of(&line) {
            finish(catalog, entry.take(), offset)?;
            match marker {
                Marker::Heading { is_ptx } => entry = Some(Entry { is_ptx, ..Entry::default() }),
                Marker::Member(name) => catalog.member = field_text(name).map(Into::into),
            }
        } else if let Some(entry) = entry.as_mut().filter(|entry| entry.code.is_none()) {
            // No module starts with a letter.
            match line.trim_ascii().first() {
                Some(b'=' | b'a'..=b'z' | b'A'..=b'Z') => entry.fields.read(&line),
                _ => entry.code = Some((offset, number)),
            }
        }
        offset += size as u64;
    }
    finish(catalog, entry, offset)
}

fn finish(catalog: &mut Catalog<'_>, entry: Option<Entry>, end: u64) -> Result<(), Error> {
    let Some(Entry { is_ptx, fields, code }) = entry else { return Ok(()) };
    if !is_ptx {
        catalog.other_code.extend(fields.architecture);
        return Ok(());
    }
    let no_code = || Error::damaged("the output of cuobjdump", format_args!("the module at byte {end} is missing"));
    let (start, line) = code.ok_or_else(no_code)?;
    let mut module = PackedModule::new(catalog.payload(Stored::plain(start..end), 1), 0..end - start);
    (module.architecture, module.version, module.line) = (fields.architecture, fields.version, Some(line));
    (module.identifier, module.ptxas_options) = (fields.identifier, fields.ptxas_options);
    catalog.add(module);
    Ok(())
}
