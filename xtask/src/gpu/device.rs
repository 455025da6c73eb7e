//! What runs a kernel: a GPU, or the model of one.

use anyhow::{Result, bail};

/// Global memory of a device.
pub struct Buffer {
    pub address: u64,
    pub size: usize,
}

impl Buffer {
    /// The bytes of a kernel's parameter that points to it.
    pub fn argument(&self) -> Vec<u8> {
        self.address.to_le_bytes().into()
    }
}

pub trait Device {
    fn upload(&self, bytes: &[u8]) -> Result<Buffer>;

    fn download(&self, buffer: &Buffer) -> Result<Vec<u8>>;

    /// Runs a kernel of these modules to its end. `arguments` has the bytes of each of its parameters.
    fn launch(&self, texts: &[String], kernel: &str, grid: [u32; 2], threads: u32, arguments: &[Vec<u8>])
    -> Result<()>;

    /// The tensor map of a matrix of `f16` with the 128-byte swizzle. Both shapes are columns, then rows.
    fn tensor_map(&self, _matrix: &Buffer, _shape: [u32; 2], _tile: [u32; 2]) -> Result<Vec<u8>> {
        bail!("this device has no tensor maps")
    }
}
