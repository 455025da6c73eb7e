//! Walks fatbins. NVIDIA does not document them; the layout is that of what `fatbinary` writes, little-endian.
//!
//! A fatbin is a header and then entries. An entry is a header, which ends with its strings, and then its code.

use std::fmt::Display;
use std::ops::Range;

use ptx_ast::Version;

use crate::catalog::Catalog;
use crate::module::field_text;
use crate::payload::{Compression, Stored};
use crate::source::{Source, first, length, part};
use crate::{Architecture, Error, ErrorKind, PackedModule};

pub(crate) const MAGIC: [u8; 4] = 0xba55_ed50_u32.to_le_bytes();

/// The offset and size of a number in a header.
#[derive(Clone, Copy)]
struct Field(u64, u64);

const FATBIN_HEADER: u64 = 16;
const FATBIN_VERSION: Field = Field(4, 2);
const FATBIN_HEADER_SIZE: Field = Field(6, 2);
const FATBIN_ENTRIES_SIZE: Field = Field(8, 8);

/// The size of an entry's header without its strings.
const ENTRY_HEADER: u64 = 64;
const KIND: Field = Field(0, 2);
const HEADER_SIZE: Field = Field(4, 4);
/// With padding.
const CODE_SIZE: Field = Field(8, 8);
const COMPRESSED_SIZE: Field = Field(16, 4);
/// The offset of the offset and length of the options, or 0.
const OPTIONS: Field = Field(20, 4);
const MINOR_VERSION: Field = Field(24, 2);
const MAJOR_VERSION: Field = Field(26, 2);
const ARCHITECTURE: Field = Field(28, 4);
/// Where the offset and length of the identifier are.
const IDENTIFIER_AT: u64 = 32;
const FLAGS: Field = Field(40, 8);
const DECOMPRESSED_SIZE: Field = Field(56, 8);

/// The header of a group goes on with the number of its members, four more bytes, and the members' headers.
const GROUP_COUNT: Field = Field(ENTRY_HEADER, 4);
const GROUP_MEMBERS_AT: u64 = ENTRY_HEADER + 8;
/// A member's header has, in place of its size, the offset of its code in the group's.
const MEMBER_OFFSET: Field = HEADER_SIZE;

const KIND_PTX: u64 = 0x1;
/// What `nvcc --relocatable-ptx` adds.
const KIND_RELOCATABLE_PTX: u64 = 0x40;
/// Entries that `nvcc --concat` has compressed together.
const KIND_GROUP: u64 = 0x100;

const COMPRESSIONS: [(u64, Compression); 3] =
    [(0x8000, Compression::Zstd), (0x2000, Compression::Lz4), (0x5000, Compression::Unknown)];
const SUFFIXES: [(u64, char); 2] = [(0x10_0000, 'a'), (0x20_0000, 'f')];

/// Reads fatbins that fill `range`, but for zeros between them.
pub(crate) fn read_all(catalog: &mut Catalog<'_>, mut range: Range<u64>) -> Result<(), Error> {
    while let Some(start) = skip_zeros(&catalog.source, range.clone())? {
        let mut entries = entries(&catalog.source, start..range.end)?;
        while !entries.is_empty() {
            let entry = Entry::at(&catalog.source, entries.clone())?;
            entries.start = entry.end();
            entry.read(catalog)?;
        }
        range.start = entries.end;
    }
    Ok(())
}

fn skip_zeros(source: &Source<'_>, mut range: Range<u64>) -> Result<Option<u64>, Error> {
    // Padding is mostly short.
    let mut step = FATBIN_HEADER;
    while !range.is_empty() {
        let bytes = source.read(first(step, &range))?;
        if let Some(offset) = bytes.iter().position(|&byte| byte != 0) {
            return Ok(Some(range.start + offset as u64));
        }
        (range.start, step) = (range.start + bytes.len() as u64, (2 * step).min(1 << 16));
    }
    Ok(None)
}

/// The place of the entries of the fatbin at the start of `range`.
pub(crate) fn entries(source: &Source<'_>, range: Range<u64>) -> Result<Range<u64>, Error> {
    let bytes = source.read(first(FATBIN_HEADER, &range))?;
    let header = Header { bytes: &bytes, what: "the fatbin", at: range.start };
    if !bytes.starts_with(&MAGIC) {
        return Err(header.damaged("it does not start with the magic number"));
    }
    let (size, entries_size) = (header.get(FATBIN_HEADER_SIZE)?, header.get(FATBIN_ENTRIES_SIZE)?);
    match header.get(FATBIN_VERSION)? {
        1 => header.body(&range, FATBIN_HEADER, size, entries_size),
        version => {
            let message = format!("the fatbin at byte {} has the unknown version {version}", range.start);
            Err(Error::new(ErrorKind::Unsupported, message))
        }
    }
}

/// An entry whose header and code fit in their fatbin.
pub(crate) struct Entry {
    start: u64,
    /// The header without its strings.
    fixed: Vec<u8>,
    code: Range<u64>,
}

impl Entry {
    /// The entry at the start of `range`.
    pub fn at(source: &Source<'_>, range: Range<u64>) -> Result<Self, Error> {
        let fixed = source.read(first(ENTRY_HEADER, &range))?;
        let header = Header::of_entry(&fixed, range.start);
        let code = header.body(&range, ENTRY_HEADER, header.get(HEADER_SIZE)?, header.get(CODE_SIZE)?)?;
        Ok(Self { start: range.start, fixed, code })
    }

    pub fn end(&self) -> u64 {
        self.code.end
    }

    pub fn read(self, catalog: &mut Catalog<'_>) -> Result<(), Error> {
        let header = Header::of_entry(&self.fixed, self.start);
        let is_group = header.get(KIND)? == KIND_GROUP;
        if !is_group && !header.is_ptx()? {
            catalog.other_code.extend(header.architecture()?);
            return Ok(());
        }

        let bytes = catalog.source.read(self.start..self.code.start)?;
        let header = Header::of_entry(&bytes, self.start);
        let stored = header.stored(self.code)?;
        let members = if is_group { header.members(stored.size)? } else { vec![(header, 0..stored.size)] };
        let mut modules = Vec::new();
        for (member, range) in members {
            if member.is_ptx()? {
                modules.push((member, range));
            } else {
                catalog.other_code.extend(member.architecture()?);
            }
        }
        let payload = catalog.payload(stored, modules.len());
        for (member, range) in modules {
            catalog.add(member.describe(PackedModule::new(payload.clone(), range))?);
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Header<'b> {
    bytes: &'b [u8],
    what: &'static str,
    /// Its offset in the file.
    at: u64,
}

impl<'b> Header<'b> {
    fn of_entry(bytes: &'b [u8], at: u64) -> Self {
        Self { bytes, what: "the fatbin's entry", at }
    }

    fn damaged(&self, cause: impl Display) -> Error {
        Error::damaged(format_args!("{} at byte {}", self.what, self.at), cause)
    }

    fn slice(&self, offset: u64, size: u64) -> Result<&[u8], Error> {
        let range = part(&(0..self.bytes.len() as u64), offset, size);
        let range = range.ok_or_else(|| self.damaged("its header ends too soon"))?;
        Ok(&self.bytes[range.start as usize..range.end as usize])
    }

    fn get(&self, Field(offset, size): Field) -> Result<u64, Error> {
        Ok(self.slice(offset, size)?.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// The place of what follows the header, if both fit in `room`.
    fn body(
        &self,
        room: &Range<u64>,
        least_header_size: u64,
        header_size: u64,
        size: u64,
    ) -> Result<Range<u64>, Error> {
        if header_size < least_header_size {
            return Err(self.damaged(format_args!("it claims a header of only {header_size} bytes")));
        }
        part(room, header_size, size).ok_or_else(|| {
            let claimed = u128::from(header_size) + u128::from(size);
            self.damaged(format_args!("it claims {claimed} bytes, and {} are left", length(room)))
        })
    }

    fn is_ptx(&self) -> Result<bool, Error> {
        Ok(matches!(self.get(KIND)?, KIND_PTX | KIND_RELOCATABLE_PTX))
    }

    /// The meaning of the first of these flags that is set.
    fn flagged<T: Copy>(&self, meanings: &[(u64, T)]) -> Result<Option<T>, Error> {
        let flags = self.get(FLAGS)?;
        Ok(meanings.iter().find(|(flag, _)| flags & flag != 0).map(|&(_, meaning)| meaning))
    }

    fn architecture(&self) -> Result<Option<Architecture>, Error> {
        let (number, suffix) = (self.get(ARCHITECTURE)? as u32, self.flagged(&SUFFIXES)?);
        Ok((number != 0).then_some(Architecture { number, suffix }))
    }

    fn stored(&self, code: Range<u64>) -> Result<Stored, Error> {
        let Some(compression) = self.flagged(&COMPRESSIONS)? else { return Ok(Stored::plain(code)) };
        let range = self.body(&code, 0, 0, self.get(COMPRESSED_SIZE)?)?;
        Ok(Stored { range, compression, size: self.get(DECOMPRESSED_SIZE)? })
    }

    /// The offset and length of the identifier, and those of the options.
    fn strings(&self) -> Result<[(u64, u64); 2], Error> {
        let string = |at| match at {
            0 => Ok((0, 0)),
            _ => Ok::<_, Error>((self.get(Field(at, 4))?, self.get(Field(at + 4, 4))?)),
        };
        Ok([string(IDENTIFIER_AT)?, string(self.get(OPTIONS)?)?])
    }

    fn describe<'a>(&self, mut module: PackedModule<'a>) -> Result<PackedModule<'a>, Error> {
        let [identifier, options] = self.strings()?.map(|(offset, size)| self.slice(offset, size).map(field_text));
        let [major, minor] = [self.get(MAJOR_VERSION)?, self.get(MINOR_VERSION)?].map(|it| it.try_into().ok());
        module.version = major.zip(minor).map(|(major, minor)| Version::new(major, minor));
        (module.architecture, module.identifier, module.ptxas_options) = (self.architecture()?, identifier?, options?);
        Ok(module)
    }

    /// The members of a group, each with its place in the group's `size` bytes of decompressed code.
    fn members(&self, size: u64) -> Result<Vec<(Header<'_>, Range<u64>)>, Error> {
        let (mut members, mut offset, mut taken) = (Vec::new(), GROUP_MEMBERS_AT, 0);
        for _ in 0..self.get(GROUP_COUNT)? {
            let bytes = self.bytes.get(offset as usize..).unwrap_or_default();
            let rest = Header::of_entry(bytes, self.at + offset);
            // A header ends after the NUL of its last string.
            let ends = rest.strings()?.map(|(offset, size)| offset + size + 1);
            let header_size = ends.into_iter().fold(ENTRY_HEADER, u64::max).next_multiple_of(8);
            let member = Header { bytes: self.slice(offset, header_size)?, ..rest };

            let code = part(&(0..size), member.get(MEMBER_OFFSET)?, member.get(CODE_SIZE)?);
            let code = code.filter(|code| code.start >= taken);
            let code = code.ok_or_else(|| member.damaged("its code overlaps another's, or lies outside its group"))?;
            (offset, taken) = (offset + header_size, code.end);
            members.push((member, code));
        }
        Ok(members)
    }
}
