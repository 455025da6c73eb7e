//! Tells a file's format from its first bytes.

use std::fmt;

use object::elf::EM_CUDA;

use crate::{fatbin, printout};

/// A kind of file that is not plain PTX, and may hold some.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// One or more fatbins.
    Fatbin,
    /// Machine code for one GPU architecture. It never holds a module.
    Cubin,
    /// An object file, executable or shared library of Linux.
    Elf,
    /// An object file of Windows.
    Coff,
    /// An executable or DLL of Windows.
    Pe,
    /// A static library of either system.
    Archive,
    /// The text that `cuobjdump -ptx` prints.
    Printout,
}

impl Format {
    /// How many bytes [`Format::of`] looks at.
    pub const HEAD: usize = 4096;

    /// The format of a file that starts with these bytes. Plain PTX has none.
    pub fn of(start: &[u8]) -> Option<Self> {
        Some(match start {
            _ if start.starts_with(&fatbin::MAGIC) => Self::Fatbin,
            [0x7f, b'E', b'L', b'F', ..] if is_cubin(start) => Self::Cubin,
            [0x7f, b'E', b'L', b'F', ..] => Self::Elf,
            // The machines x86-64, ARM64 and x86, and the header of `/bigobj`.
            [0x64, 0x86 | 0xaa, ..] | [0x4c, 0x01, ..] | [0, 0, 0xff, 0xff, 2, 0, ..] => Self::Coff,
            [b'M', b'Z', ..] => Self::Pe,
            _ if start.starts_with(b"!<arch>\n") || start.starts_with(b"!<thin>\n") => Self::Archive,
            _ if printout::is_one(&start[..start.len().min(Self::HEAD)]) => Self::Printout,
            _ => return None,
        })
    }
}

fn is_cubin(elf: &[u8]) -> bool {
    const CUDA_ABIS: [u8; 2] = [0x33, 0x41];
    match elf.get(18..20) {
        Some(machine) => machine == EM_CUDA.0.to_le_bytes(),
        None => elf.get(7).is_some_and(|abi| CUDA_ABIS.contains(abi)),
    }
}

/// Its name for a message, without an article.
impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fatbin => "fatbin",
            Self::Cubin => "cubin",
            Self::Elf => "ELF file",
            Self::Coff => "COFF object file",
            Self::Pe => "Windows executable or DLL",
            Self::Archive => "archive",
            Self::Printout => "output of cuobjdump",
        })
    }
}
