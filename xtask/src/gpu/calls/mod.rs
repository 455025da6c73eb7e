//! Calls from the builder's code to that of nvcc, and back.
//!
//! For a type `T`, both sides define `T f(int before, T x, int after)`, which changes each scalar of `x` in its own
//! way. nvcc's `flip_T` does that itself, and its `via_T` hands the call on to the builder's `built_T`.

mod signatures;

use std::fmt::Write;

use anyhow::Result;
use ptx::ast::Linkage;
use ptx::ast::Type::{self, *};
use ptx::emit::{FunctionBuilder, Prototype, Reg, Value};
use ptx::instructions::Trap;

use super::case::Case;
use super::numbers::{cut, pattern, with_bits};
use signatures::Signature;
pub use signatures::all;

/// What nvcc makes of [`source`]. `cargo xtask conform --suite calls --bless` writes it.
pub const COMPILED: &str = include_str!("nvcc.ptx");
pub const COMPILED_PATH: &str = "xtask/src/gpu/calls/nvcc.ptx";
pub const TARGET: &str = "sm_75";

const BEFORE: i32 = 1111;
const AFTER: i32 = 2222;

/// The byte that each byte of a field is combined with. It leaves a float as far from NaN as [`pattern`] has it.
fn key(field: usize) -> u8 {
    (field % 15 + 1) as u8 | 0x80
}

fn mask(ty: Type, field: usize) -> u128 {
    if ty == Pred { 1 } else { cut(ty, u128::from_le_bytes([key(field); 16])) }
}

/// The CUDA source of the other side.
pub fn source() -> Result<String> {
    let headers = ["stdint", "cuda_fp16", "cuda_bf16", "cuda_fp8", "cuda_fp6", "cuda_fp4"];
    let mut text = headers.map(|header| format!("#include <{header}.h>\n")).concat();
    text += "template <int N> struct Word;
        template <> struct Word<1> { using Type = uint8_t; };
        template <> struct Word<2> { using Type = uint16_t; };
        template <> struct Word<4> { using Type = uint32_t; };
        template <> struct Word<8> { using Type = uint64_t; };
        template <> struct Word<16> { using Type = __uint128_t; };
        static __device__ __forceinline__ bool flip(bool x, int) { return !x; }
        template <class T> static __device__ __forceinline__ T flip(T x, int key) {
            using Bits = typename Word<sizeof(T)>::Type;
            *(Bits *)&x ^= Bits(~Bits(0)) / 255 * key;
            return x;
        }\n";
    for Signature { name, definition, fields, .. } in all() {
        let head = |prefix| format!("extern \"C\" __device__ {name} {prefix}_{name}(int before, {name} x, int after)");
        writeln!(text, "{definition}\n{};", head("built"))?;
        writeln!(text, "{} {{ return built_{name}(before, x, after); }}", head("via"))?;
        writeln!(text, "{} {{ if (before != {BEFORE} || after != {AFTER}) __trap();", head("flip"))?;
        for (index, (field, _)) in fields.iter().enumerate() {
            writeln!(text, "{field} = flip({field}, {});", key(index))?;
        }
        writeln!(text, "return x; }}")?;
    }
    Ok(text)
}

impl Signature {
    fn prototype(&self) -> Prototype {
        let before = Prototype::new(&[S32]);
        match &self.aggregate {
            Some(aggregate) => before.aggregate_param(aggregate).returns_aggregate(aggregate),
            None => before.param(self.fields[0].1).returns(&[self.fields[0].1]),
        }
        .param(S32)
    }

    /// Defines the builder's function, and calls both of nvcc's. It gives each result with its name and the right bits.
    fn exercise(&self, k: FunctionBuilder) -> Vec<(String, Reg, u128)> {
        self.define(k.module().function(&format!("built_{}", self.name)).linkage(Linkage::Visible));
        let mut results = Vec::new();
        for name in ["flip", "via"].map(|prefix| format!("{prefix}_{}", self.name)) {
            let fields =
                self.fields.iter().enumerate().map(|(index, &(_, ty))| with_bits(k, ty, pattern(ty, index)).into());
            let arguments: Vec<Value> = [BEFORE.into()].into_iter().chain(fields).chain([AFTER.into()]).collect();
            let returned = k.call(k.module().extern_function(&name, &self.prototype()), arguments);
            for (index, ((field, ty), found)) in self.fields.iter().zip(returned).enumerate() {
                results.push((format!("{field} of {name}"), found, pattern(*ty, index) ^ mask(*ty, index)));
            }
        }
        results
    }

    fn define(&self, f: FunctionBuilder) {
        let before = f.param("before", S32);
        let fields = match &self.aggregate {
            Some(aggregate) => f.returns_aggregate(aggregate).aggregate_param("x", aggregate),
            None => vec![f.returns(&[self.fields[0].1]).param("x", self.fields[0].1)],
        };
        f.when(f.or(f.ne(before, BEFORE), f.ne(f.param("after", S32), AFTER))).emit(Trap::new());
        let flipped = fields.into_iter().enumerate().map(|(index, field)| {
            let (ty, bits) = (field.ty(), Type::untyped(field.ty().bits()).unwrap_or(Pred));
            f.bitcast(ty, f.xor(f.bitcast(bits, field), with_bits(f, bits, mask(ty, index))))
        });
        f.ret(flipped.collect::<Vec<_>>());
    }
}

/// The case, given what nvcc has made of [`source`] for a target.
pub fn case(target: &str, compiled: &str) -> Result<Case> {
    Case::new("calls to and from the code of nvcc".into(), target, 1, |writer| {
        writer.link(compiled.into());
        let results: Vec<_> = all().iter().flat_map(|signature| signature.exercise(writer.k)).collect();
        results.into_iter().try_for_each(|(name, found, bits)| writer.expect(&name, found, |_| Some(bits)))
    })
}
