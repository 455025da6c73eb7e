//! For each example: its inputs, its launch and the CPU's result.

use std::fmt::Display;

use anyhow::{Result, ensure};
use ptx::ast::Type::F16;

use super::device::{Buffer, Device};
use super::numbers::{float, rounded};

/// Launches a module, and gives the number of values if they are the CPU's.
type Launch = fn(&dyn Device, &[String]) -> Result<usize>;

/// In the order of [`crate::examples::ALL`].
pub const ALL: [Launch; crate::examples::ALL.len()] = [
    saxpy,
    reduce,
    |gpu, text| gemm(gpu, text, "mma_gemm", [8, 16], 32, |matrix, _| Ok(matrix.argument())),
    |gpu, text| gemm(gpu, text, "tma_wgmma", [64, 64], 128, |matrix, rows| gpu.tensor_map(matrix, [K, rows], [64, 64])),
    |gpu, text| gemm(gpu, text, "tcgen05", [64, 128], 128, |matrix, _| Ok(matrix.argument())),
    tiny_compiler,
    softmax,
    ssa_backend,
];

/// The number of elements, which fills no whole number of blocks. The buffers have more, which must stay as they are.
const COUNT: u32 = 10_007;
const ROOM: u32 = COUNT.next_multiple_of(256);

/// The sizes of the matrices. They differ, so that a swap shows, and `K` takes several tiles.
const M: u32 = 256;
const N: u32 = 128;
const K: u32 = 192;

/// Integers from -4 to 4, whose sums are exact in any order.
fn small_integers(count: u32, seed: u64) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| rng.i8(-4..=4).into()).collect()
}

fn upload(gpu: &dyn Device, values: &[f32]) -> Result<Buffer> {
    gpu.upload(&values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
}

fn download(gpu: &dyn Device, buffer: &Buffer) -> Result<Vec<f32>> {
    Ok(gpu.download(buffer)?.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
}

fn saxpy(gpu: &dyn Device, text: &[String]) -> Result<usize> {
    let (a, x, mut y) = (0.3f32, small_integers(ROOM, 1), small_integers(ROOM, 2));
    let (x_buffer, y_buffer) = (upload(gpu, &x)?, upload(gpu, &y)?);
    let arguments = [COUNT.to_le_bytes().into(), a.to_le_bytes().into(), x_buffer.argument(), y_buffer.argument()];
    gpu.launch(text, "saxpy", [ROOM / 256, 1], 256, &arguments)?;
    y.iter_mut().zip(x).take(COUNT as usize).for_each(|(y, x)| *y = a.mul_add(x, *y));
    compare(&download(gpu, &y_buffer)?, &y)
}

fn reduce(gpu: &dyn Device, text: &[String]) -> Result<usize> {
    // With positive terms, none can be lost or repeated unnoticed.
    let x: Vec<_> = small_integers(ROOM, 3).iter().map(|value| value + 5.0).collect();
    let total = upload(gpu, &[1.0])?;
    gpu.launch(
        text,
        "reduce",
        [7, 1],
        256,
        &[COUNT.to_le_bytes().into(), upload(gpu, &x)?.argument(), total.argument()],
    )?;
    compare(&download(gpu, &total)?, &[1.0 + x[..COUNT as usize].iter().sum::<f32>()])
}

/// `tile` is the columns and rows of `C` that a block computes. `pass` makes the argument for a matrix with so many
/// rows.
fn gemm(
    gpu: &dyn Device,
    text: &[String],
    kernel: &str,
    tile: [u32; 2],
    threads: u32,
    pass: impl Fn(&Buffer, u32) -> Result<Vec<u8>>,
) -> Result<usize> {
    /// The `f16` bits of 0 to 4.
    const HALVES: [u16; 5] = [0, 0x3C00, 0x4000, 0x4200, 0x4400];
    let half = |value: &f32| (HALVES[value.abs() as usize] | u16::from(*value < 0.0) << 15).to_le_bytes();
    let argument = |values: &[f32], rows| pass(&gpu.upload(&values.iter().flat_map(half).collect::<Vec<_>>())?, rows);

    let (a, b) = (small_integers(M * K, 4), small_integers(N * K, 5));
    let c = upload(gpu, &vec![f32::NAN; (M * N) as usize])?;
    let arguments = [argument(&a, M)?, argument(&b, N)?, c.argument(), N.to_le_bytes().into(), K.to_le_bytes().into()];
    gpu.launch(text, kernel, [N / tile[0], M / tile[1]], threads, &arguments)?;

    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum();
    let expected = a.chunks(K as usize).flat_map(|row| b.chunks(K as usize).map(move |column| dot(row, column)));
    compare(&download(gpu, &c)?, &expected.collect::<Vec<f32>>())
}

/// The program in `examples/tiny_compiler/default.tiny`.
fn tiny_compiler(gpu: &dyn Device, text: &[String]) -> Result<usize> {
    let out = upload(gpu, &vec![-1.0; ROOM as usize])?;
    gpu.launch(text, "tiny", [ROOM / 256, 1], 256, &[COUNT.to_le_bytes().into(), out.argument()])?;

    let next = |&n: &u32| (n != 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    let steps = |n| std::iter::successors(Some(n), next).count() - 1;
    let gcd = |i: u32| [12, 6, 4, 3, 2].into_iter().find(|&divisor| i.is_multiple_of(divisor)).unwrap_or(1);
    let expected = (0..ROOM).map(|i| if i < COUNT { steps(i + 1) as f32 / gcd(i) as f32 } else { -1.0 });
    compare(&download(gpu, &out)?, &expected.collect::<Vec<_>>())
}

/// Short rows leave lanes without a value, and long ones give some lanes more than others.
fn softmax(gpu: &dyn Device, text: &[String]) -> Result<usize> {
    const ROWS: usize = 6;
    const UNTOUCHED: f64 = -1.0;
    let bytes =
        |values: &[f64]| values.iter().flat_map(|&it| (rounded(F16, it) as u16).to_le_bytes()).collect::<Vec<_>>();
    let one = |columns: usize| {
        // The rows are far apart, so that a sum of plain exponentials would overflow. Some values are masked.
        let value = |(index, small): (usize, f32)| match index % 11 {
            3 => f64::NEG_INFINITY,
            _ => f64::from(small) / 2.0 + 100.0 * (index / columns) as f64 - 300.0,
        };
        let x: Vec<_> = small_integers((ROWS * columns) as u32, 6).into_iter().enumerate().map(value).collect();
        let y = gpu.upload(&bytes(&vec![UNTOUCHED; (ROWS + 1) * columns]))?;
        let sizes = [ROWS, columns].map(|size| (size as u32).to_le_bytes().into());
        gpu.launch(
            text,
            "softmax",
            [2, 1],
            128,
            &[[gpu.upload(&bytes(&x))?.argument(), y.argument()], sizes].concat(),
        )?;

        let shares = x.chunks(columns).flat_map(|row| {
            let sum: f64 = row.iter().map(|value| value.exp()).sum();
            row.iter().map(move |value| value.exp() / sum)
        });
        let expected: Vec<_> = shares.chain(vec![UNTOUCHED; columns]).collect();
        let found: Vec<_> =
            gpu.download(&y)?.as_chunks().0.iter().map(|&it| float(F16, u16::from_le_bytes(it).into())).collect();
        compare_by(&found, &expected, |found, expected| (found - expected).abs() <= expected.abs() / 1024.0)
    };
    [24, 328].into_iter().map(one).sum()
}

/// There are fewer threads than elements, so that the kernel's own loop runs too.
fn ssa_backend(gpu: &dyn Device, text: &[String]) -> Result<usize> {
    const LENGTH: u32 = 300;
    fn gcd(a: u32, b: u32) -> u32 {
        if b == 0 { a } else { gcd(b, a % b) }
    }
    let value = |i: u32| i * 7919 % 61 * 360;
    let x = gpu.upload(&(0..LENGTH + 5).flat_map(|i| value(i).to_le_bytes()).collect::<Vec<_>>())?;
    gpu.launch(text, "ssa", [2, 1], 64, &[LENGTH.to_le_bytes().into(), x.argument()])?;
    let found: Vec<_> = gpu.download(&x)?.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let expected = (0..LENGTH + 5).map(|i| if i < LENGTH { gcd(value(i), i) } else { value(i) });
    compare(&found, &expected.collect::<Vec<_>>())
}

/// For inputs whose results are exact, or rounded in only one way.
fn compare<T: Copy + Display + PartialEq>(found: &[T], expected: &[T]) -> Result<usize> {
    compare_by(found, expected, |found, expected| found == expected)
}

fn compare_by<T: Copy + Display>(found: &[T], expected: &[T], agree: impl Fn(T, T) -> bool) -> Result<usize> {
    ensure!(found.len() == expected.len(), "there are {} values instead of {}", found.len(), expected.len());
    for (index, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        ensure!(agree(found, expected), "value {index} is {found}, but the CPU has {expected}");
    }
    Ok(found.len())
}
