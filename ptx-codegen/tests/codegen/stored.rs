//! Spec files that users wrote for an earlier release.

use ptx_codegen::Source;
use ptx_tables::AccessKind;

#[test]
fn a_file_of_format_1_loads_with_its_meaning() {
    let extra = Source::embedded(&[("format_1.ptxspec", include_str!("../stored/format_1.ptxspec"))]);
    let isa = ptx_codegen::load_extended(Source::embedded(ptx_spec::FILES), extra).unwrap();

    let gulp = isa.mnemonic("gulp.pred.legacy.global.u16", &[]).unwrap();
    assert_eq!(gulp.to_string(), "gulp.global.u16");
    assert!(isa.mnemonic("gulp.b2.u16", &[]).is_err());
    let form = gulp.forms().next().unwrap();
    let result_type = isa.type_info(gulp.eval_word(form.operands[0].ty.unwrap())).unwrap();
    assert_eq!(isa.text(result_type.real), ".u16");
    assert_eq!(
        form.accesses.iter().map(|it| (it.operand, it.kind)).collect::<Vec<_>>(),
        [("address", AccessKind::Read)]
    );

    let product = isa.mnemonic("wmma.mma.sync.aligned.row.col.m16n16k16.f32.e4m3.e4m3.f32", &[]).unwrap();
    let a = product.forms().next().unwrap().operands[1];
    assert_eq!(isa.text(product.eval_word(a.ty.unwrap())), "raw32");
}
