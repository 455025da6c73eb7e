//! Reads parts of a file, so that memory does not grow with its size.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Error, ErrorKind, Format};

trait ReadAt: Send + Sync {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize>;
}

impl<File: Read + Seek + Send> ReadAt for Mutex<File> {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))?;
        file.read(buffer)
    }
}

/// A file that its modules share.
#[derive(Clone)]
pub(crate) struct Source<'a> {
    file: Arc<dyn ReadAt + 'a>,
    length: u64,
}

impl<'a> Source<'a> {
    pub fn new(mut file: impl Read + Seek + Send + 'a) -> io::Result<Self> {
        Ok(Self { length: file.seek(SeekFrom::End(0))?, file: Arc::new(Mutex::new(file)) })
    }

    pub fn all(&self) -> Range<u64> {
        0..self.length
    }

    /// A part of the file, as a file of its own.
    pub fn window(&self, range: Range<u64>) -> Window<'_> {
        Window { source: self, range, position: 0 }
    }

    pub fn read(&self, range: Range<u64>) -> Result<Vec<u8>, Error> {
        let mut bytes = zeros(length(&range))?;
        self.window(range).read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// As much of the start of `range` as tells its format.
    pub fn head(&self, range: Range<u64>) -> Result<Vec<u8>, Error> {
        self.read(first(Format::HEAD as u64, &range))
    }
}

/// Makes room for `size` bytes in all. A size comes from the file, so a lack of memory must be an error.
pub(crate) fn reserve(bytes: &mut Vec<u8>, size: u64) -> Result<(), Error> {
    match usize::try_from(size).map(|size| bytes.try_reserve_exact(size - bytes.len())) {
        Ok(Ok(())) => Ok(()),
        _ => Err(Error::new(ErrorKind::TooLarge, format!("there is no memory for {size} bytes"))),
    }
}

pub(crate) fn zeros(size: u64) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    reserve(&mut bytes, size)?;
    bytes.resize(size as usize, 0);
    Ok(bytes)
}

pub(crate) fn length(range: &Range<u64>) -> u64 {
    range.end - range.start
}

/// Up to `count` bytes at the start of `range`.
pub(crate) fn first(count: u64, range: &Range<u64>) -> Range<u64> {
    range.start..range.start + count.min(length(range))
}

/// The `size` bytes at `offset` in `outer`, if it has them.
pub(crate) fn part(outer: &Range<u64>, offset: u64, size: u64) -> Option<Range<u64>> {
    let start = outer.start.checked_add(offset)?;
    Some(start..start.checked_add(size).filter(|&end| end <= outer.end)?)
}

pub(crate) struct Window<'s> {
    source: &'s Source<'s>,
    range: Range<u64>,
    /// From the start of `range`.
    position: u64,
}

impl Read for Window<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = length(&self.range).saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let count = self.source.file.read_at(self.range.start + self.position, &mut buffer[..wanted])?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Window<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => length(&self.range).checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
