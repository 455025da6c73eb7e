//! Finds fatbins anywhere in a file, by their magic number.

use std::ops::Range;

use memchr::memmem;

use crate::catalog::Catalog;
use crate::source::first;
use crate::{Error, ErrorKind, fatbin};

/// How much is searched at a time.
const CHUNK: u64 = 1 << 16;

pub(crate) fn read(catalog: &mut Catalog<'_>) -> Result<(), Error> {
    let (finder, all) = (memmem::Finder::new(&fatbin::MAGIC), catalog.source.all());
    // What lies before this has been searched, or read as part of a fatbin.
    let mut done = 0;
    while done < all.end {
        let start = done;
        // The magic number may start in this chunk and end in the next.
        let bytes = catalog.source.read(first(CHUNK + fatbin::MAGIC.len() as u64 - 1, &(start..all.end)))?;
        for found in finder.find_iter(&bytes).map(|offset| start + offset as u64) {
            if found >= done {
                done = read_sound_entries(catalog, found..all.end)?;
            }
        }
        done = done.max(start + CHUNK);
    }
    Ok(())
}

/// Reads as much as is sound of what may be a fatbin, and gives the end of that.
fn read_sound_entries(catalog: &mut Catalog<'_>, range: Range<u64>) -> Result<u64, Error> {
    let Some(mut entries) = unless_other_data(fatbin::entries(&catalog.source, range.clone()))? else {
        return Ok(range.start + 1);
    };
    while !entries.is_empty() {
        let Some(entry) = unless_other_data(fatbin::Entry::at(&catalog.source, entries.clone()))? else { break };
        entries.start = entry.end();
        unless_other_data(entry.read(catalog))?;
    }
    Ok(entries.start)
}

fn unless_other_data<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Unsupported) => Ok(None),
        _ => result.map(Some),
    }
}
