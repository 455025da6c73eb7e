//! Builders that continue parsed code.

use ptx::ast::Type::*;
use ptx::ast::{Instruction, Version};
use ptx::emit::{Data, FunctionBuilder, ModuleBuilder};
use ptx::modifiers::ReduceOp;

use crate::text_of;

const TEXT: &str = r#"
.version 7.1
.target sm_80
.address_size 64
.file 3 "old.cu"
.global .u32 %rd0;

.visible .entry k(.param .u64 p)
{
	.reg .b32 %r<2>, %rA7;
	.reg .b64 address;
	ld.param.u64 address, [p];
	ld.global.u32 %r1, [address];
	{ .reg .pred %p<1>; }
$L0:
	ret;
}

.func (.reg .b32 y) twice(.reg .b32 x)
{
	add.f32 y, x, x;
	ret;
}
"#;

fn resumed() -> ModuleBuilder {
    ModuleBuilder::resume(ptx::parse(TEXT).unwrap())
}

#[test]
fn an_untouched_module_stays_as_it_is() {
    let module = resumed();
    assert!(module.edit("k").is_some() && module.edit("%rd0").is_none());
    assert_eq!(module.finish().unwrap(), ptx::parse(TEXT).unwrap());
}

#[test]
fn fresh_names_keep_clear_of_those_that_exist() {
    let module = resumed();
    let k = module.edit("k").unwrap();
    k.loc(module.file("new.cu"), 1, 1);
    let doubled = k.call(module.find_function("twice").unwrap(), [k.existing_reg("%r1")])[0];
    k.if_then(k.ne(doubled, 0), || k.store(k.address(&module.find_global("%rd0").unwrap()), k.special("%tid.x")));
    insta::assert_snapshot!(text_of(module));
}

#[test]
fn a_pass_can_insert_anywhere() {
    let module = resumed();
    let k = module.edit("k").unwrap();
    let loads = module.declare(Data::global("loads", U64));
    for statement in k.take_statements() {
        if matches!(statement.instruction(), Some(Instruction::Ld(_))) {
            k.atomic(ReduceOp::Add, k.address(&loads), 1);
        }
        k.push(statement);
    }
    let text = text_of(module);
    let opcodes = text.lines().filter_map(|line| line.trim().split_once('.')).map(|(opcode, _)| opcode);
    let opcodes: Vec<_> = opcodes.filter(|opcode| ["atom", "ld"].contains(opcode)).collect();
    assert_eq!(opcodes, ["atom", "ld", "atom", "ld"]);
}

#[test]
fn a_function_can_move_to_another_module() {
    let module = ModuleBuilder::new("sm_90");
    let twice = module.resume_function(ptx::parse(TEXT).unwrap().functions().last().unwrap().clone());
    twice.ret([twice.add(twice.bitcast(F32, twice.existing_reg("y")), 1.0)]);
    let text = text_of(module).split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        text.contains("add.f32 y, x, x; mov.b32 %f0, y; add.rn.f32 %f1, %f0, 0f3F800000; mov.b32 y, %f1;"),
        "{text}"
    );
}

#[test]
fn the_version_rises_only_if_it_must() {
    let module = resumed();
    module.edit("k").unwrap().special("%current_graph_exec");
    assert_eq!(module.finish().unwrap().version(), Some(Version::new(8, 0)));
}

#[test]
fn built_statements_can_be_taken_out_and_put_back() {
    let build = |rearrange: fn(FunctionBuilder)| {
        let module = resumed();
        let k = module.edit("k").unwrap();
        k.if_then(k.reg(Pred), || k.call(module.find_function("twice").unwrap(), [1]));
        rearrange(k);
        text_of(module)
    };
    assert_eq!(build(|k| k.take_statements().into_iter().for_each(|statement| k.push(statement))), build(|_| {}));
    assert_eq!(build(|k| k.restore_statements(k.take_statements())), build(|_| {}));
}
