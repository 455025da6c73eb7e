import ptx_tools as ptx
import pytest
from samples import TWO_FUNCTIONS, instruction, words


def test_functions_and_their_statements():
    module = ptx.parse(TWO_FUNCTIONS)
    described = [(it.name, it.is_kernel, it.linkage, it.line) for it in module.functions]
    assert described == [("helper", False, None, 6), ("k", True, ".visible", 11)]
    k = module.function("k")
    assert k == module.functions[1] != ptx.parse(TWO_FUNCTIONS).functions[1]
    assert [it.opcode for it in k.instructions] == ["ld", "ld", "setp", "call", "st", "ret"]
    assert [it.kind for it in k.statements if not isinstance(it, ptx.Instruction)] == [
        *["declaration"] * 3,
        "block",
        "label",
    ]
    assert [it.label for it in k.statements if it.label] == ["done"]
    assert all(it.function == k for it in k.statements)


def test_lists_of_statements_are_sequences():
    listed = ptx.parse(TWO_FUNCTIONS).function("k").instructions
    plain = list(listed)
    assert (len(listed), listed[-1], listed[4:0:-2], listed[9:]) == (6, plain[-1], plain[4:0:-2], [])
    assert list(reversed(listed)) == plain[::-1]
    assert plain[2] in listed
    assert len({*listed, *plain}) == 6
    for index in (6, -7):
        with pytest.raises(IndexError):
            listed[index]


def test_an_instruction():
    load, store = ptx.parse(TWO_FUNCTIONS).function("k").instructions[1:5:3]
    assert (load.modifiers, load.mnemonic, load.guard) == ([".global", ".u32"], "ld.global.u32", None)
    assert (load.line, load.column, load.reads, load.writes, load.effects) == (15, 5, ["a"], ["x"], {"load"})
    assert (store.guard, store.reads, store.writes, store.effects) == ("@!q", ["q", "a", "x"], [], {"store"})
    assert words(store) == "@!q st.global.u32 [a], x;"


def test_operands():
    result, address = instruction("ld.global.v2.f32 {a, _}, [p+-8];").operands
    assert (result.kind, result.field, result.role, result.type, result.names) == ("vector", "d", "out", ".f32", ["a"])
    assert [(it.kind, it.role, it.type) for it in result.parts] == [("name", "out", ".f32"), ("sink", "out", ".f32")]
    assert (address.kind, address.role, address.base, address.offset) == ("address", "in", "p", -8)
    assert result == "{a, _}" and result in {"{a, _}"} and result != address


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("mov.u16 a, -1;", 65535),
        ("mov.s32 a, 0xffffffff;", -1),
        ("mov.u64 a, 0xffffffffffffffff;", 2**64 - 1),
        ("mov.f32 a, 0f3FC00000;", 1.5),
        ("mov.u32 a, 2 + 3;", 5),
        ("mov.u32 a, 1 / 0;", None),
        ("mov.u32 a, b;", None),
    ],
)
def test_a_constant_has_the_value_that_the_instruction_sees(text, value):
    assert instruction(text).operands[1].value == value


def test_accesses():
    [update] = instruction("atom.acquire.sys.global.add.u64 old, [p+8], n;").accesses
    assert (update.kind, update.space, update.size, update.align) == ("update", "global", 8, 8)
    assert (update.address, update.value, update.ordering, update.scope) == ("[p+8]", "n", ".acquire", ".sys")
    write, read = instruction("cp.async.ca.shared.global [s], [g], 16, n;").accesses
    assert (write.space, write.size, read.space, read.limit, read.asynchronous) == ("shared", 16, "global", "n", True)
    assert instruction("add.u32 a, b, c;").accesses == []
