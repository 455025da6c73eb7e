//! Decompresses the bytes of one module, or of several that were compressed together.

use std::fmt::Display;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use ptx_parser::MAX_INPUT;
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use crate::source::{Source, length, reserve, zeros};
use crate::{Error, ErrorKind};

/// The most bytes that one byte of LZ4 stands for.
const LZ4_EXPANSION: u64 = 255;
/// The window of zstd's highest level. The decoder holds one in memory, and a frame may ask for any size.
const LARGEST_ZSTD_WINDOW: u64 = 128 << 20;
/// How much zstd decodes between two looks at the size.
const ZSTD_STEP: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Compression {
    None,
    Lz4,
    Zstd,
    Unknown,
}

/// Bytes in the file.
#[derive(Clone)]
pub(crate) struct Stored {
    pub range: Range<u64>,
    pub compression: Compression,
    /// The size that the file gives for them once they are decompressed.
    pub size: u64,
}

impl Stored {
    pub fn plain(range: Range<u64>) -> Self {
        Self { size: length(&range), range, compression: Compression::None }
    }

    fn damaged(&self, cause: impl Display) -> Error {
        Error::damaged(format_args!("the fatbin's compressed data at byte {}", self.range.start), cause)
    }

    fn wrong_size(&self) -> Error {
        self.damaged(format_args!("it does not expand to the {} bytes that its header gives", self.size))
    }

    fn decompress(&self, source: &Source<'_>) -> Result<Vec<u8>, Error> {
        if self.size > MAX_INPUT as u64 {
            return Err(Error::new(ErrorKind::TooLarge, format!("its {} bytes are more than 2 GiB", self.size)));
        }
        let stored = source.read(self.range.clone())?;
        let bytes = match self.compression {
            Compression::None => stored,
            Compression::Lz4 => self.lz4(&stored)?,
            Compression::Zstd => self.zstd(&stored)?,
            Compression::Unknown => {
                let message = "the fatbin compresses it with neither LZ4 nor zstd; `cuobjdump -ptx` may print it";
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
        };
        if bytes.len() as u64 == self.size { Ok(bytes) } else { Err(self.wrong_size()) }
    }

    fn lz4(&self, block: &[u8]) -> Result<Vec<u8>, Error> {
        if self.size > LZ4_EXPANSION * block.len() as u64 {
            return Err(self.wrong_size());
        }
        let mut bytes = zeros(self.size)?;
        let count = lz4_flex::block::decompress_into(block, &mut bytes).map_err(|error| self.damaged(error))?;
        bytes.truncate(count);
        Ok(bytes)
    }

    /// Stops soon after the size in the header, however much more the frame has.
    fn zstd(&self, mut frame: &[u8]) -> Result<Vec<u8>, Error> {
        let mut decoder = FrameDecoder::new();
        decoder.set_max_window_size(LARGEST_ZSTD_WINDOW);
        decoder.init(&mut frame).map_err(|error| self.damaged(error))?;
        let (mut bytes, mut decoded) = (Vec::new(), 0);
        while !decoder.is_finished() {
            let step = ZSTD_STEP.min(self.size + 1 - decoded);
            let strategy = BlockDecodingStrategy::UptoBytes(step as usize);
            if !decoder.decode_blocks(&mut frame, strategy).map_err(|error| self.damaged(error))? {
                decoded += step;
            }
            let needed = bytes.len() + decoder.can_collect();
            if decoded.max(needed as u64) > self.size {
                return Err(self.wrong_size());
            } else if needed > bytes.capacity() {
                // The decoder panics if its window finds no memory, so the result takes none before it must.
                reserve(&mut bytes, self.size.min(2 * needed as u64))?;
            }
            decoder.collect_to_writer(&mut bytes)?;
        }
        Ok(bytes)
    }
}

/// Stored bytes that hold some number of modules.
pub(crate) struct Payload<'a> {
    source: Source<'a>,
    stored: Stored,
    modules: usize,
    /// Kept until each module has been read, so that they are decompressed once and do not stay in memory.
    shared: Mutex<Option<Decompressed>>,
}

struct Decompressed {
    bytes: Result<Vec<u8>, Error>,
    reads: usize,
}

impl<'a> Payload<'a> {
    pub fn new(source: Source<'a>, stored: Stored, modules: usize) -> Arc<Self> {
        Arc::new(Self { source, stored, modules, shared: Mutex::new(None) })
    }

    /// A part of the decompressed bytes. It must lie within their size.
    pub fn read(&self, range: Range<u64>) -> Result<Vec<u8>, Error> {
        if self.modules == 1 && length(&range) == self.stored.size {
            return self.stored.decompress(&self.source);
        }
        let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        let all = shared.get_or_insert_with(|| Decompressed { bytes: self.stored.decompress(&self.source), reads: 0 });
        let part = all.bytes.as_ref().map_err(Error::clone).and_then(|bytes| {
            let mut part = zeros(length(&range))?;
            part.copy_from_slice(&bytes[range.start as usize..range.end as usize]);
            Ok(part)
        });
        all.reads += 1;
        shared.take_if(|all| all.reads == self.modules);
        part
    }
}
