//! For each example: its inputs, its launch and the CPU's result.

use anyhow::{Result, ensure};

use super::driver::{Buffer, Gpu};

/// Launches a module, and gives the GPU's values and the CPU's.
type Launch = fn(&Gpu, &[String]) -> Result<(Vec<f32>, Vec<f32>)>;

/// In the order of [`crate::examples::ALL`].
pub const ALL: [Launch; crate::examples::ALL.len()] = [
    saxpy,
    reduce,
    |gpu, text| gemm(gpu, text, "mma_gemm", [8, 16], 32, |matrix, _| Ok(matrix.argument())),
    |gpu, text| gemm(gpu, text, "tma_wgmma", [64, 64], 128, |matrix, rows| gpu.tensor_map(matrix, [K, rows], [64, 64])),
    |gpu, text| gemm(gpu, text, "tcgen05", [64, 128], 128, |matrix, _| Ok(matrix.argument())),
    tiny_compiler,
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

fn upload(gpu: &Gpu, values: &[f32]) -> Result<Buffer> {
    gpu.upload(&values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
}

fn download(gpu: &Gpu, buffer: &Buffer) -> Result<Vec<f32>> {
    Ok(gpu.download(buffer)?.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
}

fn saxpy(gpu: &Gpu, text: &[String]) -> Result<(Vec<f32>, Vec<f32>)> {
    let (a, x, mut y) = (0.3f32, small_integers(ROOM, 1), small_integers(ROOM, 2));
    let (x_buffer, y_buffer) = (upload(gpu, &x)?, upload(gpu, &y)?);
    let arguments = [COUNT.to_le_bytes().into(), a.to_le_bytes().into(), x_buffer.argument(), y_buffer.argument()];
    gpu.launch(text, "saxpy", [ROOM / 256, 1], 256, &arguments)?;
    y.iter_mut().zip(x).take(COUNT as usize).for_each(|(y, x)| *y = a.mul_add(x, *y));
    Ok((download(gpu, &y_buffer)?, y))
}

fn reduce(gpu: &Gpu, text: &[String]) -> Result<(Vec<f32>, Vec<f32>)> {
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
    Ok((download(gpu, &total)?, vec![1.0 + x[..COUNT as usize].iter().sum::<f32>()]))
}

/// `tile` is the columns and rows of `C` that a block computes. `pass` makes the argument for a matrix with so many
/// rows.
fn gemm(
    gpu: &Gpu,
    text: &[String],
    kernel: &str,
    tile: [u32; 2],
    threads: u32,
    pass: impl Fn(&Buffer, u32) -> Result<Vec<u8>>,
) -> Result<(Vec<f32>, Vec<f32>)> {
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
    Ok((download(gpu, &c)?, expected.collect()))
}

/// The program in `examples/tiny_compiler/default.tiny`.
fn tiny_compiler(gpu: &Gpu, text: &[String]) -> Result<(Vec<f32>, Vec<f32>)> {
    let out = upload(gpu, &vec![-1.0; ROOM as usize])?;
    gpu.launch(text, "tiny", [ROOM / 256, 1], 256, &[COUNT.to_le_bytes().into(), out.argument()])?;

    let next = |&n: &u32| (n != 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    let steps = |n| std::iter::successors(Some(n), next).count() - 1;
    let gcd = |i: u32| [12, 6, 4, 3, 2].into_iter().find(|&divisor| i.is_multiple_of(divisor)).unwrap_or(1);
    let expected = (0..ROOM).map(|i| if i < COUNT { steps(i + 1) as f32 / gcd(i) as f32 } else { -1.0 });
    Ok((download(gpu, &out)?, expected.collect()))
}

/// Every example has inputs whose results are exact, or rounded in only one way. It gives how many there are.
pub fn compare(found: &[f32], expected: &[f32]) -> Result<usize> {
    ensure!(found.len() == expected.len(), "there are {} values instead of {}", found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        ensure!(found == expected, "value {index} is {found}, but the CPU has {expected}");
    }
    Ok(found.len())
}
