//! A warning about new code is an error. Code that was resumed is left as it is.

use ptx::analysis::edit_with_builder;
use ptx::ast::Type::*;
use ptx::ast::{FunctionDirective, Origin, Pragma, Statement, VisitMut, visit_mut};
use ptx::emit::{FunctionBuilder, ModuleBuilder};
use ptx::instructions::{Add, Atom, Trap};
use ptx::modifiers::ReduceOp;

use crate::{code_of, refusal, refusal_of};

/// It has a padded float, a cut integer, a skipped modifier and an unknown pragma.
const OLD: &str = r#".version 8.0 .target sm_90 .address_size 64
    .entry k() {
        .reg .f64 x; .reg .u16 n;
        { add.f64 x, x, 0f3F800000; }
        add.u16 n, n, 70000;
        add.rank.u16 n, n, n;
        .pragma "of nobody";
        ret;
    }"#;

fn pragma() -> Pragma {
    Pragma { strings: vec!["of nobody".into()] }
}

#[test]
fn each_kind_of_warning_stops_new_code() {
    let ignored_source = |k: FunctionBuilder| {
        let (x, pointer) = (k.reg(B32), k.global_param("p", B32));
        k.emit(Atom::new(ReduceOp::And, B32, x, pointer, x).c(x));
    };
    assert!(refusal(ignored_source).starts_with("quirk"));
    assert_eq!(refusal(|k| k.asm("add.rank.u32 %0, %0, 1;", [k.reg(U32)])), "quirk: `.rank` does nothing in `add.u32`");
    assert!(
        refusal(|k| k.asm("ld.v2.u32 {%0, %laneid}, [%1];", (k.reg(U32), k.reg(U64)))).starts_with("dubious-operand")
    );
    assert!(refusal(|k| k.push(pragma())).starts_with("pragma"));
    assert!(refusal(|k| k.module().push(pragma())).starts_with("pragma"));
    assert!(refusal(|k| _ = k.directive(FunctionDirective::Pragma(pragma()))).starts_with("pragma"));
    let function = ptx::ast::Function::func("f", Default::default(), [pragma().into()]);
    assert!(refusal(|k| k.module().push(function)).starts_with("pragma"));
}

/// The module as it is parsed, and as plain data.
fn old_modules() -> [ptx::Module; 2] {
    struct Forget;

    impl VisitMut for Forget {
        fn visit_statement_mut(&mut self, statement: &mut Statement) {
            statement.set_origin(Origin::Unknown);
            visit_mut::visit_statement_mut(self, statement);
        }
    }
    let mut modules = [ptx::parse(OLD).unwrap(), ptx::parse(OLD).unwrap()];
    Forget.visit_module_mut(&mut modules[1]);
    modules
}

#[test]
fn old_code_keeps_its_warnings_and_its_text() {
    let passes: [fn(FunctionBuilder); 4] = [
        |_| {},
        |k| k.take_statements().into_iter().for_each(|statement| k.push(statement)),
        |k| k.restore_statements(k.take_statements()),
        |k| edit_with_builder(k, |_| {}),
    ];
    for old in old_modules() {
        assert!(ptx::check(&old).len() >= 2);
        for pass in passes {
            let module = ModuleBuilder::resume(old.clone());
            pass(module.edit("k").unwrap());
            assert_eq!(module.finish().unwrap(), old);

            let module = ModuleBuilder::new("sm_90");
            pass(module.resume_function(old.functions().next().unwrap().clone()));
            assert_eq!(code_of(&module.finish().unwrap(), "k"), code_of(&old, "k"));
        }
    }
}

#[test]
fn new_code_among_the_old_is_judged() {
    for old in old_modules() {
        let with = |pass: &dyn Fn(FunctionBuilder)| {
            let module = ModuleBuilder::resume(old.clone());
            pass(module.edit("k").unwrap());
            module
        };
        assert!(refusal_of(with(&|k| k.asm("add.f64 x, x, 0f3F800000;", ()))).starts_with("float-bits"));
        let parsed = with(&|k| k.push(ptx::parse_statement("add.f64 x, x, 0f3F800000;").unwrap()));
        assert!(parsed.finish().unwrap_err().to_string().starts_with("error[float-bits]"));

        let inserted = |statement: Statement| {
            with(&|k| {
                edit_with_builder(k, |cursor| {
                    if cursor.index() == Some(0) {
                        cursor.insert_before([Trap::new().into(), statement.clone()]);
                    }
                })
            })
        };
        assert!(refusal_of(inserted(Add::new(U16, "n", "n", 80000).into())).starts_with("operand-value"));
        let fitted = inserted(Add::new(F64, "x", "x", 2.0f32).into()).finish().unwrap();
        assert!(code_of(&fitted, "k").starts_with("trap; add.f64 x, x, 0d4000000000000000; add.f64 x, x, 0f3F800000;"));
    }
}
