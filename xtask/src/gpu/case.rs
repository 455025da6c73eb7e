//! A kernel with its inputs and the CPU's results, and how one is written.

use anyhow::{Result, ensure};
use ptx::ast::Type::{self, B128};
use ptx::ast::Version;
use ptx::emit::{FunctionBuilder, ModuleBuilder, Ptr, Reg};

use super::device::Device;
use super::model::Model;
use super::numbers::{are_near, are_same, cut};

/// The newest `.version` that a case may need, which is that of the drivers for CUDA 13.0.
pub const NEWEST_VERSION: Version = Version::new(9, 0);
/// What each cell of the output holds before the launch. The bytes beyond a result must stay so.
const UNTOUCHED: u128 = u128::MAX / 0xFF * 0xA5;
const KERNEL: &str = "k";

/// Each row is a thread. Inputs and outputs are columns of 16-byte cells, with one cell for each row.
pub struct Case {
    pub name: String,
    /// The module of the kernel, and those that it is linked with.
    pub modules: Vec<String>,
    rows: usize,
    /// The rows in a block.
    threads: usize,
    inputs: Vec<u128>,
    /// The bytes of the parameters after the two pointers.
    arguments: Vec<Vec<u8>>,
    outputs: Vec<Column>,
}

struct Column {
    name: String,
    ty: Type,
    /// `None` where the result is not defined.
    expected: Vec<Option<u128>>,
    agree: fn(Type, u128, u128) -> bool,
}

impl Case {
    /// The case whose kernel `write` fills, with a block for each row.
    pub fn new(name: String, target: &str, rows: usize, write: impl FnOnce(&mut Writer) -> Result<()>) -> Result<Self> {
        Self::in_blocks(name, target, [rows, 1], write)
    }

    /// The same with blocks of several rows.
    pub fn in_blocks(
        name: String,
        target: &str,
        [blocks, threads]: [usize; 2],
        write: impl FnOnce(&mut Writer) -> Result<()>,
    ) -> Result<Self> {
        let (module, rows) = (ModuleBuilder::new(target), blocks * threads);
        let k = module.kernel(KERNEL);
        let row = k.mad(k.special("%ctaid.x"), k.special("%ntid.x"), k.special("%tid.x"));
        let [input, output] = ["input", "output"].map(|name| k.index(k.global_param(name, B128), row));
        let (modules, inputs, arguments, outputs) = Default::default();
        let mut writer =
            Writer { k, input, output, case: Self { name, modules, rows, threads, inputs, arguments, outputs } };
        write(&mut writer)?;

        let (mut case, module) = (writer.case, module.finish()?);
        ensure!(module.version() <= Some(NEWEST_VERSION), "{} needs a `.version` above {NEWEST_VERSION}", case.name);
        case.modules.insert(0, ptx::print(&module));
        Ok(case)
    }

    /// The number of values that it compares.
    pub fn values(&self) -> usize {
        self.outputs.iter().flat_map(|column| &column.expected).flatten().count()
    }

    /// Launches it, and gives the number of values if all are right.
    pub fn run(&self, device: &dyn Device) -> Result<usize> {
        let [input, output] = self.buffers();
        let (input, output) = (device.upload(&input)?, device.upload(&output)?);
        let arguments = [&[input.argument(), output.argument()], &self.arguments[..]].concat();
        device.launch(
            &self.modules,
            KERNEL,
            [(self.rows / self.threads) as u32, 1],
            self.threads as u32,
            &arguments,
        )?;
        self.compare(&device.download(&output)?).map(|()| self.values())
    }

    pub fn run_on_model(&self) -> Result<usize> {
        self.run(&Model::default())
    }

    /// The input and the output before the launch. The driver has no empty buffers.
    fn buffers(&self) -> [Vec<u8>; 2] {
        let input = self.inputs.iter().chain([&UNTOUCHED]).flat_map(|cell| cell.to_le_bytes());
        [input.collect(), UNTOUCHED.to_le_bytes().repeat(self.rows * self.outputs.len())]
    }

    fn compare(&self, output: &[u8]) -> Result<()> {
        const SHOWN: usize = 8;
        let found: Vec<_> = output.as_chunks().0.iter().copied().map(u128::from_le_bytes).collect();
        let mut faults = Vec::new();
        for (Column { name, ty, expected, agree }, found) in self.outputs.iter().zip(found.chunks(self.rows)) {
            let stored = if *ty == Type::Pred { Type::U8 } else { *ty };
            for (row, (expected, &cell)) in expected.iter().zip(found).enumerate() {
                let Some(expected) = *expected else { continue };
                let (value, beyond) = (cut(stored, cell), cell ^ UNTOUCHED);
                if !agree(stored, value, expected) || cut(stored, beyond) != beyond {
                    let inputs: Vec<_> = self.inputs.iter().skip(row).step_by(self.rows).take(3).collect();
                    faults.push(format!("{name} with {inputs:x?} leaves {cell:#034x}, but the CPU has {expected:#x}"));
                }
            }
        }
        let shown = faults[..faults.len().min(SHOWN)].join("\n      ");
        ensure!(faults.is_empty(), "{} of {} values differ:\n      {shown}", faults.len(), self.values());
        Ok(())
    }
}

/// Writes the kernel of a case.
pub struct Writer<'m> {
    pub k: FunctionBuilder<'m>,
    input: Ptr,
    output: Ptr,
    case: Case,
}

impl Writer<'_> {
    /// A value that the kernel loads, given its bits in each row.
    pub fn input(&mut self, ty: Type, bits: impl Fn(usize) -> u128) -> Reg {
        let place = self.input.at(self.case.inputs.len() as i64).cast(ty);
        self.case.inputs.extend((0..self.case.rows).map(bits));
        self.k.load(place)
    }

    /// Global memory for a case of one row, aligned to its size, which is a power of two from 16 to 256.
    pub fn scratch(&mut self, bytes: usize) -> Ptr {
        let cells = bytes / size_of::<u128>();
        let start = self.case.inputs.len().next_multiple_of(cells);
        self.case.inputs.resize(start + cells, UNTOUCHED);
        self.input.at(start as i64)
    }

    /// Gives the bytes of the kernel's latest parameter.
    pub fn argument(&mut self, bytes: Vec<u8>) {
        self.case.arguments.push(bytes);
    }

    pub fn link(&mut self, module: String) {
        self.case.modules.push(module);
    }

    /// Stores a result, and notes its bits in each row.
    pub fn expect(&mut self, name: &str, found: Reg, expected: impl Fn(usize) -> Option<u128>) -> Result<()> {
        let (ty, rows) = (found.ty(), self.case.rows);
        let expected: Vec<_> = (0..rows).map(|row| Some(cut(ty, expected(row)?))).collect();
        ensure!(expected.iter().any(Option::is_some), "{}: the CPU has no result for {name}", self.case.name);
        self.k.store(self.output.at((self.case.outputs.len() * rows) as i64).cast(ty), found);
        self.case.outputs.push(Column { name: name.into(), ty, expected, agree: are_same });
        Ok(())
    }

    /// Lets the latest result be an approximation.
    pub fn tolerate(&mut self) {
        self.case.outputs.iter_mut().rev().take(1).for_each(|column| column.agree = are_near);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_missing_or_overlong_result_is_a_fault() {
        let expected = [Some(0x3C00), Some(0x7E00), None];
        let write = |writer: &mut Writer| writer.expect("x", writer.k.reg(Type::F16), |row| expected[row]);
        let case = Case::new("case".into(), "sm_75", expected.len(), write).unwrap();
        let cell = |bits: u128| UNTOUCHED << 16 | bits;
        let compare = |first| case.compare(&[first, cell(0x7FFF), 0].map(u128::to_le_bytes).concat());
        assert!(compare(cell(0x3C00)).is_ok());
        for first in [cell(0x3C01), UNTOUCHED, 0x3C00] {
            assert!(compare(first).unwrap_err().to_string().starts_with("1 of 2 values differ"));
        }
    }
}
