//! Finds the sections of an ELF, COFF or PE file that hold fatbins.
//!
//! Only the table of sections is read, and only the start of each name: the symbols of a library can be huge.

use std::ops::Range;

use object::coff::CoffHeader;
use object::elf::{FileHeader32, FileHeader64};
use object::pe::{AnonObjectHeaderBigobj, ImageDosHeader, ImageFileHeader};
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, FileKind, ReadCache, ReadRef};

use crate::catalog::Catalog;
use crate::source::{length, part};
use crate::{Error, Format, fatbin};

/// The sections for linked code and for relocatable code.
const FATBIN_SECTIONS: [&[u8]; 2] = [b".nv_fatbin\0", b"__nv_relfatbin\0"];
/// How the sections start in which a cubin keeps lines of PTX for debuggers.
const DEBUG_TEXT: &[u8] = b".nv_debug_ptx_txt";
/// A PE file cuts the names of sections to this length.
const SHORT_NAME: usize = 8;
/// The `PE\0\0` before the COFF header.
const PE_SIGNATURE: u64 = 4;

#[derive(Default)]
struct Sections {
    /// The offset and size of each section with fatbins.
    fatbins: Vec<(u64, u64)>,
    has_debug_text: bool,
}

/// Reads the file of this format that fills `range`. A bare fatbin is its own section.
pub(crate) fn read(catalog: &mut Catalog<'_>, format: Format, range: Range<u64>) -> Result<(), Error> {
    if format == Format::Fatbin {
        return fatbin::read_all(catalog, range);
    }
    let damaged = |cause: String| Error::damaged(format_args!("the {format}"), cause);
    let sections = find(&ReadCache::new(catalog.source.window(range.clone())));
    let Sections { fatbins, has_debug_text } = sections.map_err(|error| damaged(error.to_string()))?;
    catalog.has_debug_text |= has_debug_text;

    // Sections that share their bytes would make a small file a great deal of work.
    let mut unclaimed = length(&range);
    for (offset, size) in fatbins {
        let section = part(&range, offset, size);
        let section = section.ok_or_else(|| damaged("a section with fatbins goes past its end".into()))?;
        unclaimed = unclaimed.checked_sub(size).ok_or_else(|| damaged("its sections with fatbins overlap".into()))?;
        fatbin::read_all(catalog, section)?;
    }
    Ok(())
}

fn find<'d>(data: impl ReadRef<'d>) -> object::Result<Sections> {
    match FileKind::parse(data)? {
        FileKind::Elf32 => elf::<FileHeader32<Endianness>>(data),
        FileKind::Elf64 => elf::<FileHeader64<Endianness>>(data),
        FileKind::Pe32 | FileKind::Pe64 => {
            coff::<ImageFileHeader>(data, u64::from(ImageDosHeader::parse(data)?.nt_headers_offset()) + PE_SIGNATURE)
        }
        FileKind::CoffBig => coff::<AnonObjectHeaderBigobj>(data, 0),
        _ => coff::<ImageFileHeader>(data, 0),
    }
}

fn elf<'d, Header: FileHeader<Endian = Endianness>>(data: impl ReadRef<'d>) -> object::Result<Sections> {
    let (header, mut found) = (Header::parse(data)?, Sections::default());
    let endian = header.endian()?;
    let table = header.sections(endian, data)?;
    if table.is_empty() {
        return Ok(found);
    }
    let names = table.section(header.section_strings_index(endian, data)?)?.data(endian, data)?;
    for section in table.iter() {
        let name = names.get(section.sh_name(endian) as usize..).unwrap_or_default();
        found.has_debug_text |= name.starts_with(DEBUG_TEXT);
        if FATBIN_SECTIONS.iter().any(|wanted| name.starts_with(wanted)) {
            found.fatbins.extend(section.file_range(endian));
        }
    }
    Ok(found)
}

fn coff<'d, Header: CoffHeader>(data: impl ReadRef<'d>, mut offset: u64) -> object::Result<Sections> {
    let (header, mut found) = (Header::parse(data, &mut offset)?, Sections::default());
    let symbols = u64::from(header.number_of_symbols()) * size_of::<Header::SymbolBytes>() as u64;
    let long_names = u64::from(header.pointer_to_symbol_table()) + symbols;
    for section in header.sections(data, offset)?.iter() {
        let name = match section.name_offset()? {
            Some(offset) => data.read_bytes_at(long_names + u64::from(offset), SHORT_NAME as u64),
            None => Ok(&section.name[..]),
        };
        // The names come last in the file. If one is missing, reading their table gives the error.
        let name = name.or_else(|()| section.name(header.symbols(data)?.strings()))?;
        if FATBIN_SECTIONS.iter().any(|wanted| name == &wanted[..SHORT_NAME]) {
            found.fatbins.extend(section.coff_file_range().map(|(offset, size)| (offset.into(), size.into())));
        }
    }
    Ok(found)
}
