//! What `Inspect` says of single instructions.

use ptx_ast::meaning::{Access, Size};
use ptx_ast::{Effects, Inspect, Type, Value};
use ptx_parser::{Options, parse_instruction};

fn operands(text: &str) -> String {
    let instruction = parse_instruction(text).unwrap();
    let describe = |it: &ptx_ast::meaning::TypedOperand<'_>| {
        let length = it.length.map_or(String::new(), |length| format!("x{length}"));
        format!("{} {:?} {}{length}", it.name, it.role, it.ty.map_or("-".into(), |ty| ty.to_string()))
    };
    instruction.typed_operands().iter().map(describe).collect::<Vec<_>>().join(", ")
}

#[test]
fn operands_have_their_roles_real_types_and_lengths() {
    for (text, expected) in [
        ("mad.wide.s16 d, a, b, c", "d Out .s32, a In .s16, b In .s16, c In .s32"),
        ("shl.b64 d, a, 3", "d Out .b64, a In .b64, b In .u32"),
        ("setp.lt.and.f32 p|q, a, b, !c", "p Out .pred, q Out .pred, a In .f32, b In .f32, c In .pred"),
        ("ld.v4.u8 v, [a]", "d Out .u8x4, address In .u64"),
        ("mov.b64 {a, b}, c", "d Out .b32x2, a In .b64"),
        ("mov.v2.b32 v, w", "d Out .b32x2, a In .b32x2"),
        ("dp4a.u32.s32 d, a, b, c", "d Out .s32, a In .u32, b In .s32, c In .s32"),
        ("bra L", "target In -"),
        (
            "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {a, b, c, d}, {e, f}, {g}, {a, b, c, d}",
            "d Out .f32x4, a In .f16x2x2, b In .f16x2x1, c In .f32x4",
        ),
        (
            "wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {a, b, c, d}, x, y, 1",
            "d InOut .s32x4, a_descriptor In .u64, b_descriptor In .u64, accumulate In .pred",
        ),
        ("suld.b.2d.b32.trap {d}, [s, {x, y}]", "d Out .b32x1, surface In .surfref, coords In .s32x2"),
        ("tcgen05.shift.cta_group::1.down [t]", "address In .u32"),
    ] {
        assert_eq!(operands(text), expected, "{text}");
    }
}

#[test]
fn a_constant_has_the_value_that_its_type_gives_it() {
    for (text, expected) in [
        ("add.u16 d, a, 70000", Some(Value::Unsigned(4464))),
        ("add.s16 d, a, 0xFFFF", Some(Value::Signed(-1))),
        ("and.b32 d, a, -1", Some(Value::Unsigned(0xFFFF_FFFF))),
        ("and.b32 d, a, 0f3F800000", Some(Value::Unsigned(0x3F80_0000))),
        ("and.pred d, a, 2", Some(Value::Unsigned(1))),
        ("add.s64 d, a, 1 << 63", Some(Value::Signed(i64::MIN))),
        ("add.f32 d, a, 0.1", Some(Value::Single(0.1))),
        ("add.f64 d, a, 0f3F800000", Some(Value::Double(f64::from_bits(0x3F80_0000)))),
        ("add.f32 d, a, 1", None),
        ("add.u32 d, a, b", None),
    ] {
        assert_eq!(parse_instruction(text).unwrap().typed_operands()[2].constant(), expected, "{text}");
    }
    let store = parse_instruction("st.v2.s8 [a], {255, b}").unwrap();
    let elements: Vec<_> = store.typed_operands()[1].elements().map(|it| (it.ty, it.constant())).collect();
    assert_eq!(elements, [(Some(Type::S8), Some(Value::Signed(-1))), (Some(Type::S8), None)]);
}

fn describe(access: &Access<'_>) -> String {
    let Access { kind, space, address, ordering, .. } = access;
    let size = match access.size {
        Size::Bytes(bytes) => bytes.to_string(),
        Size::Operand(operand) => operand.to_string(),
        Size::Unknown => "?".into(),
    };
    let extras = [
        access.limit.map(|limit| format!(" limit {limit}")),
        access.align.map(|align| format!(" align {align}")),
        Some(format!(" {ordering}")),
        access.scope.map(|scope| scope.to_string()),
        access.asynchronous.then(|| " async".into()),
    ];
    format!("{kind:?} {space:?} {address} {size}{}", extras.into_iter().flatten().collect::<String>())
}

#[test]
fn accesses_have_their_space_size_alignment_and_ordering() {
    let cases: &[(&str, &[&str])] = &[
        ("add.u32 d, a, b", &[]),
        ("ld.v4.f32 {a, b, c, d}, [p+16]", &["Read Generic [p+16] 16 align 16 .weak"]),
        ("ld.acquire.gpu.global.u8 a, t[i]", &["Read Global t[i] 1 align 1 .acquire.gpu"]),
        ("ld.param::entry.u64 a, [p]", &["Read Param [p] 8 align 8 .weak"]),
        ("ld.const[2].u16 a, [p]", &["Read Const [p] 2 align 2 .weak"]),
        ("st.volatile.shared::cta.b64 [p], a", &["Write Shared [p] 8 align 8 .volatile"]),
        ("atom.cas.b16 a, [p], b, c", &["Update Generic [p] 2 align 2 .relaxed.gpu"]),
        ("red.release.sys.global.add.v2.f32 [p], {a, b}", &["Update Global [p] 8 align 8 .release.sys"]),
        ("prefetch.global.L2 [p]", &["Hint Global [p] ? .weak"]),
        ("mbarrier.arrive.shared::cluster.b64 _, [m]", &["Update SharedCluster [m] 8 align 8 .release.cta"]),
        ("tcgen05.ld.sync.aligned.32x32b.x2.b32 {a, b}, [t]", &["Read TensorMemory [t] 8 .weak async"]),
        ("sust.b.1d.v2.b16.trap [s, {x}], {a, b}", &["Write Surface s 4 .weak"]),
        (
            "cp.async.ca.shared.global [s], [g], 8, n",
            &["Write Shared [s] 8 align 8 .weak async", "Read Global [g] 8 limit n align 8 .weak async"],
        ),
        (
            "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [g], [s], n",
            &["Update Global [g] n align 16 .relaxed.sys async", "Read Shared [s] n align 16 .weak async"],
        ),
        (
            "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [s], [map, {x}], [m]",
            &[
                "Write SharedCluster [s] ? align 128 .weak async",
                "Read TensorMap map ? align 64 .weak async",
                "Update SharedCluster [m] 8 align 8 .release.cluster async",
            ],
        ),
        ("frob a, [p]", &["Update Generic [p] ? .weak async"]),
    ];
    for (text, expected) in cases {
        let statement = Options::default().keep_unknown_instructions().parse_statement(&format!("{text};")).unwrap();
        assert_eq!(statement.accesses().iter().map(describe).collect::<Vec<_>>(), *expected, "{text}");
    }
}

#[test]
fn effects_follow_from_accesses_and_from_changing_registers() {
    for (text, expected) in [
        ("mov.u32 a, %tid.x", Effects::empty()),
        ("mov.u32 a, %clock", Effects::VOLATILE),
        ("mov.b64 a, {%pm1, %r1}", Effects::VOLATILE),
        ("mov.u32 a, %pm9", Effects::empty()),
        ("cp.async.cg.shared.global [a], [b], 16", Effects::LOAD | Effects::STORE),
        ("call f", Effects::CALL | Effects::WRITES_CARRY),
    ] {
        assert_eq!(parse_instruction(text).unwrap().effects(), expected, "{text}");
    }
}

#[test]
fn a_field_means_one_thing() {
    let halves = parse_instruction("wmma.mma.sync.aligned.row.col.m16n16k16.f16.f32 d, a, b, c").unwrap();
    let product = halves.as_wmma_mma().unwrap();
    assert_eq!((product.d_type, product.a_type, product.c_type), (Type::F16, None, Type::F32));
    assert!(halves.as_mma().is_none());

    let rounded = parse_instruction("cvt.rs.f16x2.f32 d, a, b, r").unwrap();
    let conversion = rounded.as_cvt().unwrap();
    assert_eq!((conversion.random_bits.as_deref(), conversion.scale_factors.as_deref()), (Some(&"r".into()), None));
}
