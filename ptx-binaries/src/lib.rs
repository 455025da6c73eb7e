//! Reads the PTX inside fatbins, object files, archives, executables and libraries, and out of the text that
//! `cuobjdump -ptx` prints. It needs no CUDA.
//!
//! ```
//! let modules = ptx_binaries::unpack(std::fs::File::open("tests/fixtures/zstd.fatbin")?)?;
//! assert_eq!(modules[0].architecture.unwrap().to_string(), "sm_80");
//! assert!(modules[0].text()?.contains(".entry saxpy("));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod archive;
mod catalog;
mod error;
mod fatbin;
mod format;
mod module;
mod payload;
mod printout;
mod scan;
mod sections;
mod source;

use std::io::{Read, Seek};

use crate::catalog::Catalog;
pub use crate::error::{Error, ErrorKind};
pub use crate::format::Format;
pub use crate::module::{Architecture, PackedModule};
use crate::source::Source;

/// The PTX modules in a file, in its order. There is at least one. For bytes in memory, pass a [`std::io::Cursor`].
///
/// This reads only headers. The modules share `file`, and each reads and decompresses its text when asked for it.
///
/// # Errors
/// If the file is of no [`Format`], is damaged or holds no PTX: see [`ErrorKind`].
pub fn unpack<'a>(file: impl Read + Seek + Send + 'a) -> Result<Vec<PackedModule<'a>>, Error> {
    Options::default().unpack(file)
}

/// Settings for [`unpack`].
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Search every byte for fatbins, whatever the file's format. This also finds those that a program keeps among its
    /// data. A fatbin with damaged headers then looks like other data, and is passed over.
    pub scan: bool,
    /// Take a file whose modules add up to more than 64 MiB plus 1,000 times its size.
    pub any_size: bool,
}

impl Options {
    /// [`unpack`] with these settings.
    ///
    /// # Errors
    /// As for [`unpack`].
    pub fn unpack<'a>(self, file: impl Read + Seek + Send + 'a) -> Result<Vec<PackedModule<'a>>, Error> {
        self.unpack_source(Source::new(file)?)
    }

    fn unpack_source(self, source: Source<'_>) -> Result<Vec<PackedModule<'_>>, Error> {
        let mut catalog = Catalog::new(source.clone());
        let format = Format::of(&source.head(source.all())?);
        match format {
            _ if self.scan => scan::read(&mut catalog)?,
            Some(Format::Archive) => archive::read(&mut catalog)?,
            Some(Format::Printout) => printout::read(&mut catalog)?,
            Some(format) => sections::read(&mut catalog, format, source.all())?,
            None => {
                let message = "this is not a fatbin, object file, archive, executable, library or text from cuobjdump";
                return Err(Error::new(ErrorKind::UnknownFormat, message));
            }
        }
        if !self.any_size {
            catalog.require_credible_size()?;
        }
        catalog.finish(format)
    }
}
