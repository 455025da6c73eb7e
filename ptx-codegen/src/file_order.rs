//! Puts spec files in an order that only their contents decide, since what comes first settles names.

use std::cmp::Reverse;

use crate::syntax::{self, File, Text};
use crate::{Source, SpecError};

/// Parses the files. Those without forms, which hold the shared words, come first; then larger before smaller.
pub(crate) fn parse_in_order(sources: impl IntoIterator<Item = Source>) -> Result<(Vec<Source>, Vec<File>), SpecError> {
    let parsed = sources.into_iter().map(|source| Ok((source, syntax::parse(source)?)));
    let mut parsed = parsed.collect::<Result<Vec<_>, _>>()?;
    parsed.sort_by_cached_key(|&(source, ref file)| {
        let code = Text { source, start: 0, end: source.text.len() }.tidy();
        (file.forms().next().is_some(), Reverse(code.len()), code, source.text)
    });
    Ok(parsed.into_iter().unzip())
}
