//! Walks the members of a static library.

use object::ReadCache;
use object::read::archive::ArchiveFile;

use crate::catalog::Catalog;
use crate::module::field_text;
use crate::source::part;
use crate::{Error, ErrorKind, Format, sections};

/// Any number of members can share one name, and each would have to read all of it.
const LONGEST_NAME: usize = 4096;

pub(crate) fn read(catalog: &mut Catalog<'_>) -> Result<(), Error> {
    let source = catalog.source.clone();
    let data = ReadCache::new(source.window(source.all()));
    let damaged = |cause: &dyn std::fmt::Display| Error::damaged("the archive", cause);
    let archive = ArchiveFile::parse(&data).map_err(|error| damaged(&error))?;
    if archive.is_thin() {
        let message = "this is a thin archive, which only names its members; unpack those files";
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    for member in archive.members() {
        let member = member.map_err(|error| damaged(&error))?;
        if member.name().len() > LONGEST_NAME {
            return Err(damaged(&format_args!("a member's name has {} bytes", member.name().len())));
        }
        let name = field_text(member.name()).unwrap_or_default();
        let (offset, size) = member.file_range();
        let range = part(&source.all(), offset, size);
        let range = range.ok_or_else(|| damaged(&format_args!("`{}` goes past its end", name.escape_debug())))?;
        catalog.member = Some(name.as_str().into());
        let read = match Format::of(&source.head(range.clone())?) {
            // Archives also hold import stubs, bitcode and other data.
            None | Some(Format::Printout | Format::Cubin) => Ok(()),
            Some(Format::Archive) => Err(Error::new(ErrorKind::Unsupported, "this is an archive in an archive")),
            Some(format) => sections::read(catalog, format, range),
        };
        read.map_err(|error| error.within(format_args!("`{}`", name.escape_debug())))?;
    }
    Ok(())
}
