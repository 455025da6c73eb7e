//! The few calls of the CUDA driver API that a launch needs. What they allocate lasts until the process ends.

#![allow(unsafe_code, reason = "the driver is a C library")]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

use anyhow::{Context, Result, anyhow};
use libloading::Library;

use super::device::{Buffer, Device};

const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

type Handle = *mut c_void;

/// Calls a function of the driver, with each argument as the C type that `cuda.h` gives it.
macro_rules! call {
    ($gpu:expr, $name:ident($($value:expr => $ty:ty),* $(,)?)) => {{
        let name = stringify!($name);
        // SAFETY: the types are those of the header, and each pointer is to live memory of the size that the call uses.
        let status = unsafe {
            $gpu.library.get::<unsafe extern "C" fn($($ty),*) -> c_int>(name.as_bytes())?($($value),*)
        };
        if status == 0 { Ok(()) } else { Err(anyhow!("{name}: {}", $gpu.describe(status)?)) }
    }};
}

/// The first GPU, with its context current on this thread.
pub struct Gpu {
    library: Library,
    /// Such as 90.
    pub architecture: c_int,
}

impl Gpu {
    pub fn open() -> Result<Self> {
        const MAJOR: c_int = 75;
        const MINOR: c_int = 76;
        // SAFETY: loading the driver runs only its own initialisation.
        let gpu = Self { library: unsafe { Library::new(LIBRARY) }?, architecture: 0 };
        let (mut device, mut major, mut minor, mut context) = (0, 0, 0, null_mut());
        call!(gpu, cuInit(0 => c_uint))?;
        call!(gpu, cuDeviceGet(&mut device => *mut c_int, 0 => c_int))?;
        call!(gpu, cuDeviceGetAttribute(&mut major => *mut c_int, MAJOR => c_int, device => c_int))?;
        call!(gpu, cuDeviceGetAttribute(&mut minor => *mut c_int, MINOR => c_int, device => c_int))?;
        call!(gpu, cuDevicePrimaryCtxRetain(&mut context => *mut Handle, device => c_int))?;
        call!(gpu, cuCtxSetCurrent(context => Handle))?;
        Ok(Self { architecture: major * 10 + minor, ..gpu })
    }

    fn describe(&self, status: c_int) -> Result<String> {
        type Describe = unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int;
        let mut text = null();
        // SAFETY: on success the driver sets `text` to a static C string.
        unsafe {
            let is_known = self.library.get::<Describe>(b"cuGetErrorString")?(status, &mut text) == 0;
            Ok(if is_known { CStr::from_ptr(text).to_string_lossy().into() } else { format!("error {status}") })
        }
    }

    /// Compiles a module, or compiles several apart and links them.
    fn load(&self, texts: &[String]) -> Result<Handle> {
        const PTX: c_int = 1;
        let texts = texts.iter().map(|text| CString::new(text.as_str())).collect::<Result<Vec<_>, _>>()?;
        let (mut image, mut module) = (texts.first().context("there is no module")?.as_ptr().cast(), null_mut());
        if texts.len() > 1 {
            let (mut linker, mut size) = (null_mut(), 0);
            call!(self, cuLinkCreate_v2(
                0 => c_uint, null() => *const c_int, null() => *const Handle, &mut linker => *mut Handle,
            ))?;
            for text in &texts {
                call!(self, cuLinkAddData_v2(
                    linker => Handle, PTX => c_int, text.as_ptr() => *const c_char, text.count_bytes() + 1 => usize,
                    c"module".as_ptr() => *const c_char, 0 => c_uint, null() => *const c_int, null() => *const Handle,
                ))?;
            }
            call!(self, cuLinkComplete(linker => Handle, &mut image => *mut *const c_void, &mut size => *mut usize))?;
        }
        call!(self, cuModuleLoadData(&mut module => *mut Handle, image => *const c_void))?;
        Ok(module)
    }
}

impl Device for Gpu {
    fn upload(&self, bytes: &[u8]) -> Result<Buffer> {
        let (mut address, size) = (0, bytes.len());
        call!(self, cuMemAlloc_v2(&mut address => *mut u64, size => usize))?;
        call!(self, cuMemcpyHtoD_v2(address => u64, bytes.as_ptr() => *const u8, size => usize))?;
        Ok(Buffer { address, size })
    }

    fn download(&self, buffer: &Buffer) -> Result<Vec<u8>> {
        let mut bytes = vec![0; buffer.size];
        call!(self, cuMemcpyDtoH_v2(bytes.as_mut_ptr() => *mut u8, buffer.address => u64, buffer.size => usize))?;
        Ok(bytes)
    }

    fn tensor_map(&self, matrix: &Buffer, shape: [u32; 2], tile: [u32; 2]) -> Result<Vec<u8>> {
        const FLOAT16: c_int = 6;
        const SWIZZLE_128B: c_int = 3;
        const NONE: c_int = 0;
        #[repr(C, align(128))]
        struct TensorMap([u8; 128]);

        let (mut map, shape, steps) = (TensorMap([0; 128]), shape.map(u64::from), [1, 1]);
        let row_bytes = 2 * shape[0];
        call!(self, cuTensorMapEncodeTiled(
            &mut map => *mut TensorMap, FLOAT16 => c_int, 2 => u32, matrix.address => u64,
            shape.as_ptr() => *const u64, &row_bytes => *const u64, tile.as_ptr() => *const u32,
            steps.as_ptr() => *const u32, NONE => c_int, SWIZZLE_128B => c_int, NONE => c_int, NONE => c_int,
        ))?;
        Ok(map.0.into())
    }

    fn launch(
        &self,
        texts: &[String],
        kernel: &str,
        grid: [u32; 2],
        threads: u32,
        arguments: &[Vec<u8>],
    ) -> Result<()> {
        let (module, kernel, mut function) = (self.load(texts)?, CString::new(kernel)?, null_mut());
        let arguments: Vec<_> = arguments.iter().map(Vec::as_ptr).collect();
        call!(self, cuModuleGetFunction(
            &mut function => *mut Handle, module => Handle, kernel.as_ptr() => *const c_char,
        ))?;
        call!(self, cuLaunchKernel(
            function => Handle, grid[0] => c_uint, grid[1] => c_uint, 1 => c_uint,
            threads => c_uint, 1 => c_uint, 1 => c_uint, 0 => c_uint, null_mut() => Handle,
            arguments.as_ptr() => *const *const u8, null() => *const Handle,
        ))?;
        call!(self, cuCtxSynchronize())
    }
}
