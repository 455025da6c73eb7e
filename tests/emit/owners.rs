//! What another function or module has made is refused, although something here has the same name.

use ptx::ast::StateSpace::Global;
use ptx::ast::Type::*;
use ptx::ast::{Address, Alias, Function, Guard, Operand, Signature, Statement, Vector};
use ptx::emit::{Data, FunctionBuilder, Label, ModuleBuilder, Prototype, Ptr, Reg};
use ptx::instructions::{Add, Bra, Call, Ld, Mov, Setp, Trap};
use ptx::modifiers::Compare;

use crate::{code_of, refusal, refusal_of, reread, text_of};

#[derive(Clone, Copy)]
struct Handles {
    word: Reg,
    wide: Reg,
    flag: Reg,
    label: Label,
}

fn handles(f: FunctionBuilder) -> Handles {
    let handles = Handles { word: f.var(U32, 7), wide: f.reg(U64), flag: f.reg(Pred), label: f.label() };
    f.place(handles.label);
    handles
}

#[test]
fn registers_and_labels_stay_in_their_function() {
    let uses: [fn(FunctionBuilder, Handles); 16] = [
        |k, it| k.emit(Add::new(U32, k.reg(U32), it.word, 1)),
        |k, it| k.emit(Mov::new(U32, it.word, 1)),
        |k, it| k.emit(Mov::new(U32, it.word.name(), 1)),
        |k, it| k.emit(Ld::new(U32, k.reg(U32), Address::new(it.wide))),
        |k, it| k.emit(Ld::new(U32, k.reg(U32), Ptr::new(Global, U32, it.wide))),
        |k, it| {
            k.emit(Ld::new(U32, Operand::vector([k.reg(U32), it.word]), Address::new(k.reg(U64))).vector(Vector::V2))
        },
        |k, it| k.emit(Setp::new(Compare::Eq, U32, Operand::pair(k.reg(Pred), it.flag), 1, 2)),
        |k, it| k.emit(Mov::new(Pred, k.reg(Pred), !it.flag)),
        |k, it| k.emit(Bra::new(it.label)),
        |k, it| k.when(it.flag).emit(Trap::new()),
        |k, it| k.push(Statement::guarded(Guard::from(!it.flag), Trap::new())),
        |k, it| k.push(Statement::block([Mov::new(U32, it.word, 1).into()])),
        |k, it| k.asm("mov.u32 %0, 1;", [it.word]),
        |k, it| k.asm("@%0 trap;", [!it.flag]),
        |k, it| k.asm("bra %0;", [it.label]),
        |k, it| k.asm("st.u32 %0, 1;", [Ptr::new(Global, U32, it.wide)]),
    ];
    for (index, use_them) in uses.into_iter().enumerate() {
        let module = ModuleBuilder::new("sm_90");
        let k = module.kernel("k");
        use_them(k, handles(k));
        text_of(module);

        let stranger = ModuleBuilder::new("sm_90");
        for is_same_module in [true, false] {
            let message = refusal(|k| {
                handles(k);
                use_them(k, handles(if is_same_module { k.module().function("f") } else { stranger.kernel("k") }));
            });
            assert!(message.ends_with("was made for another function than `k`"), "{index}: {message}");
        }
    }
}

#[test]
fn built_statements_stay_in_their_function() {
    let message = refusal(|k| {
        let f = k.module().function("f");
        k.var(U32, 100);
        f.var(U32, 7);
        k.restore_statements(f.take_statements());
    });
    assert_eq!(message, "undeclared: `%r0` was made for another function than `k`");
}

#[test]
fn variables_and_functions_stay_in_their_module() {
    let name = "a_name_that_is_too_long_to_be_inline";
    let declare = |module: &ModuleBuilder| {
        (module.declare(Data::global(name, U32)), module.extern_function("f", &Prototype::default()))
    };
    let (variable, function) = declare(&ModuleBuilder::new("sm_90"));
    let uses: [&dyn Fn(FunctionBuilder); 9] = [
        &|k| _ = k.address(&variable),
        &|k| k.emit(Ld::new(U32, k.reg(U32), Address::new(variable.name()))),
        &|k| k.asm("mov.u64 %0, %1;", (k.reg(U64), variable.name())),
        &|k| _ = k.module().declare(Data::global("table", U64).addresses([variable.name()])),
        &|k| _ = k.declare(Data::global("table", U64).addresses([function.name()])),
        &|k| _ = k.call(&function, ()),
        &|k| _ = k.function_address(&function),
        &|k| k.emit(Call::new(function.name())),
        &|k| _ = k.call(ModuleBuilder::new("sm_90").function("f"), ()),
    ];
    for (index, use_them) in uses.into_iter().enumerate() {
        let message = refusal(|k| {
            declare(k.module());
            use_them(k);
        });
        assert!(message.ends_with("was made for another module"), "{index}: {message}");
    }

    let (module, other) = (ModuleBuilder::new("sm_90"), ModuleBuilder::new("sm_90"));
    module.function("f");
    module.push(Function::func("g", Signature::default(), []).prototype());
    module.push(Alias { name: "g".into(), aliasee: other.function("f").name() });
    assert_eq!(refusal_of(module), "undeclared: `f` was made for another module");
}

#[test]
fn a_function_that_emit_names_early_gets_a_prototype() {
    let module = ModuleBuilder::new("sm_90");
    let (k, later) = (module.kernel("k"), module.function("later"));
    k.emit(Call::new(later.name()));
    assert_eq!(text_of(module).matches(".func later()").count(), 2);
}

#[test]
fn no_declaration_hides_an_operand() {
    let template = "{ .reg .u64 t; mov.u64 t, %0; }";
    let message = refusal(|k| k.asm(template, [k.module().declare(Data::global("t", U32)).name()]));
    assert_eq!(message, "duplicate: the template hides its operand `t`");

    let message = refusal(|k| {
        k.emit(Mov::new(U64, k.reg(U64), k.module().declare(Data::global("x", U32)).name()));
        k.param("x", U32);
    });
    assert_eq!(message, "duplicate: `x` of the module is hidden in `k`");
}

#[test]
fn a_handle_is_its_name_outside_the_builder() {
    let module = ModuleBuilder::new("sm_90");
    let register = module.kernel("k").var(U32, 1);
    let mut module = module.finish().unwrap();
    assert_eq!(Operand::from(register), Operand::from("%r0"));

    let body = module.functions_mut().next().unwrap().body.as_mut().unwrap();
    body.insert(2, Mov::new(U32, register, 2).into());
    assert_eq!(ptx::check(&module), []);
    let module = ModuleBuilder::resume(module);
    let k = module.edit("k").unwrap();
    k.restore_statements(k.take_statements());
    let module = module.finish().unwrap();
    reread(&module);
    assert_eq!(code_of(&module, "k"), "mov.u32 %r0, 1; mov.u32 %r0, 2; ret;");
}
