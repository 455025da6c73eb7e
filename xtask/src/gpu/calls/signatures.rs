//! The types that calls are tried with, each as C++ and as the builder is told of it.

use ptx::ast::Type::{self, *};
use ptx::emit::Aggregate;

pub struct Signature {
    /// The name of the type in C++.
    pub name: &'static str,
    /// What defines that name, unless a header does.
    pub definition: &'static str,
    /// For each scalar in an `x` of the type, its expression and its type.
    pub fields: Vec<(String, Type)>,
    /// `None` for a scalar.
    pub aggregate: Option<Aggregate>,
}

const SCALARS: [(&str, Type); 25] = [
    ("bool", Pred),
    ("int8_t", S8),
    ("uint8_t", U8),
    ("int16_t", S16),
    ("uint16_t", U16),
    ("int32_t", S32),
    ("uint32_t", U32),
    ("int64_t", S64),
    ("uint64_t", U64),
    ("__int128_t", B128),
    ("float", F32),
    ("double", F64),
    ("__half", F16),
    ("__nv_bfloat16", Bf16),
    ("__half2", F16x2),
    ("__nv_bfloat162", Bf16x2),
    ("__nv_fp8_e4m3", E4m3),
    ("__nv_fp8x2_e5m2", E5m2x2),
    ("__nv_fp8x4_e4m3", E4m3x4),
    ("__nv_fp6x2_e2m3", E2m3x2),
    ("__nv_fp4x2_e2m1", E2m1x2),
    ("__nv_fp4x4_e2m1", E2m1x4),
    ("ushort2", U16x2),
    ("char4", S8x4),
    ("float2", F32x2),
];

pub fn all() -> Vec<Signature> {
    let scalar = |(name, ty)| Signature { name, definition: "", fields: vec![("x".into(), ty)], aggregate: None };
    let float4 = Aggregate::new(&[F32; 4]).align(16);
    let nested = Aggregate::new(&[S8]).member(&float4).member(&Aggregate::new(&[S8; 3])).field(S16);
    let elements = |count| (0..count).map(|index| format!("a[{index}]")).collect::<Vec<_>>().join(" ");
    let plain: fn(&[Type]) -> Aggregate = Aggregate::new;
    let structures = [
        structure("Empty", "struct Empty {};", "", &[], plain),
        structure("One", "struct One { int a; };", "a", &[S32], plain),
        structure("Flag", "struct Flag { bool a; };", "a", &[Pred], plain),
        structure("Mixed", "struct Mixed { char a; double b; __half c; };", "a b c", &[S8, F64, F16], plain),
        structure("Wide", "struct Wide { __int128_t a; char b; };", "a b", &[B128, S8], plain),
        structure("Floats", "struct Floats { float a[4]; };", &elements(4), &[F32; 4], plain),
        structure("Bytes", "struct Bytes { char a[7]; };", &elements(7), &[S8; 7], plain),
        structure("Many", "struct Many { int a[40]; };", &elements(40), &[S32; 40], plain),
        structure("Halves", "struct Halves { int a; __half2 b; };", "a b", &[S32, F16x2], plain),
        structure("int2", "", "x y", &[S32; 2], |types| Aggregate::new(types).align(8)),
        structure("float3", "", "x y z", &[F32; 3], plain),
        structure("float4", "", "x y z w", &[F32; 4], |_| float4.clone()),
        structure("Aligned", "struct alignas(64) Aligned { int a; };", "a", &[S32], |it| Aggregate::new(it).align(64)),
        structure(
            "Nested",
            "struct Nested { char a; float4 b; char3 c; short d; };",
            "a b.x b.y b.z b.w c.x c.y c.z d",
            &[S8, F32, F32, F32, F32, S8, S8, S8, S16],
            |_| nested.clone(),
        ),
        structure(
            "Packed",
            "struct __attribute__((packed)) Packed { char a; int b; double c; };",
            "a b c",
            &[S8, S32, F64],
            Aggregate::packed,
        ),
        structure(
            "Class",
            "struct Class { short a; float b; __device__ Class(const Class &it) : a(it.a), b(it.b) {} };",
            "a b",
            &[S16, F32],
            |types| Aggregate::new(types).by_reference(),
        ),
    ];
    SCALARS.into_iter().map(scalar).chain(structures).collect()
}

fn structure(
    name: &'static str,
    definition: &'static str,
    members: &str,
    types: &[Type],
    layout: impl FnOnce(&[Type]) -> Aggregate,
) -> Signature {
    let fields = members.split_whitespace().zip(types).map(|(member, &ty)| (format!("x.{member}"), ty)).collect();
    Signature { name, definition, fields, aggregate: Some(layout(types)) }
}
