//! The tree needs no builder.

use ptx::ast::StateSpace::{Global, Param, Reg};
use ptx::ast::Type::{F32, Pred, U32, U64};
use ptx::ast::{Address, Declaration, Function, Guard, Parameter, Signature, Statement, Storage, Variable};
use ptx::instructions::{Bra, Ld, Mad, Mov, Ret, Setp, St};
use ptx::modifiers::{Compare, MulMode};
use ptx::{Module, Version};

#[test]
fn an_old_module_is_one_expression() {
    let module = Module::new(
        Version::new(2, 3),
        "sm_20",
        [Function::kernel(
            "fill",
            Signature::new([Parameter::new(U64, "out")]),
            [
                Declaration::new(Storage::new(Reg, Pred), "p").into(),
                Declaration::new(Storage::new(Reg, U32), "i").into(),
                Declaration::new(Storage::new(Reg, U64), Variable::range("%rd", 2)).into(),
                Mov::new(U32, "i", "%tid.x").into(),
                Setp::new(Compare::Hs, U32, "p", "i", 100).into(),
                Statement::guarded(Guard::when("p"), Bra::new("done")),
                Ld::new(U64, "%rd0", Address::new("out")).space(Param).into(),
                Mad::new(U32, "%rd1", "i", 4, "%rd0").mode(MulMode::Wide).into(),
                St::new(F32, Address::new("%rd1").offset(16), 1.5f32).space(Global).into(),
                Statement::label("done"),
                Ret::new().into(),
            ],
        )
        .into()],
    );
    insta::assert_snapshot!(crate::reread(&module));
}
