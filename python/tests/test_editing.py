import gc
import random

import ptx_tools as ptx
import pytest
from samples import HEADER, TWO_FUNCTIONS, kernel, words


@pytest.fixture
def module():
    return ptx.parse(TWO_FUNCTIONS)


def test_edits_keep_the_text_around_them(module):
    first, second, _, _, store, _ = module.function("k").instructions
    first.insert_after("membar.gl;")
    second.remove()
    store.replace("trap;")
    assert str(module) == (
        TWO_FUNCTIONS.replace("    ld.u32.global  x, [a + 0x10];\n", "    membar.gl;\n").replace(
            "@!q st.global.u32 [a], x;", "trap;"
        )
    )


def test_a_loop_sees_neither_what_it_inserts_nor_what_it_has_removed(module):
    seen = []
    listed = module.function("k").instructions
    for it in listed:
        seen.append(it.opcode)
        it.insert_after("trap;")
        if it.opcode == "setp":
            listed[4].remove()
            assert "st.global" not in str(module)
    assert seen == ["ld", "ld", "setp", "call", "ret"]


@pytest.mark.parametrize("is_printed", [False, True])
def test_every_use_of_a_removed_statement_raises(module, is_printed):
    [block] = [it for it in module.function("k").statements if it.kind == "block"]
    call = module.function("k").instructions[3]
    block.replace("{ call helper; }")
    if is_printed:
        str(module)
    assert block.is_removed and call.is_removed and "(removed)" in repr(call)
    for use in (str, lambda it: it.opcode, lambda it: it.line, lambda it: it.remove(), lambda it: it.insert_after("")):
        with pytest.raises(ptx.RemovedError) as raised:
            use(call)
        assert (raised.value.line, raised.value.column, raised.value.code) == (18, 9, "gone")


def test_handles_outlive_operations_on_the_module_and_the_module_itself():
    module = ptx.parse(TWO_FUNCTIONS)
    module.declare(".func dead() { trap; }")
    dead, call = module.function("dead"), module.function("k").instructions[3]
    trap = dead.instructions[0]
    call.insert_before("pmevent 1;")
    inserted = module.function("k").instructions[3]

    module.rename("helper", "assist")
    module.rename("k", "main")
    module.retarget(target="sm_90")
    module.declare(".global .u32 counter;")
    module.strip(debug=True, unused=True)
    assert module.function("main") == call.function
    with pytest.raises(ptx.UnknownFunctionError):
        module.function("dead")
    del module
    gc.collect()

    assert (words(call), call.line, words(inserted), inserted.line) == ("call assist;", 18, "pmevent 1;", None)
    for use in (lambda: dead.name, lambda: dead.instructions, lambda: dead.prepend("ret;"), lambda: trap.opcode):
        with pytest.raises(ptx.RemovedError):
            use()


def test_each_insertion_goes_right_beside_its_statement():
    k = ptx.parse(kernel("pmevent 8;")).function("k")
    [it] = k.instructions
    for edit, firsts in [(k.prepend, (2, 0)), (it.insert_before, (4, 6)), (it.insert_after, (11, 9))]:
        for first in firsts:
            edit(f"pmevent {first}; pmevent {first + 1};")
    assert [it.operands[0].value for it in k.instructions] == list(range(13))


def test_a_block_prints_with_the_edits_inside_it(module):
    [block] = [it for it in module.function("k").statements if it.kind == "block"]
    module.function("k").instructions[3].insert_after("trap;")
    block.insert_before("exit;")
    assert words(block) == "{ call helper; trap; }"
    assert words(module).count("exit; { call helper; trap; }") == 1


def test_faulty_text_changes_nothing(module):
    it = module.function("k").instructions[0]
    for edit in (it.insert_before, it.insert_after, it.replace, it.function.prepend, module.declare):
        for text in ("ret;\n  bogus;", "}", "ret; } .entry other() {", "/* open"):
            with pytest.raises(ptx.ParseError) as raised:
                edit(text)
            assert raised.value.diagnostics[0].file == "<inserted text>"
    assert str(module) == TWO_FUNCTIONS


def test_an_inserted_comment_swallows_nothing():
    module = ptx.parse(f"{HEADER}.entry k() {{ trap; exit; }}")
    module.function("k").instructions[0].insert_after("brkpt; // why")
    module.function("k").prepend("// start")
    assert [it.opcode for it in ptx.parse(str(module)).function("k").instructions] == ["trap", "brkpt", "exit"]


def test_insertions_cannot_nest_past_the_limit():
    k = ptx.parse(kernel("ret;")).function("k")
    with pytest.raises(ptx.ParseError) as raised:
        for _ in range(300):
            k.instructions[0].replace("{ ret; }")
    assert raised.value.code == "limit"
    assert len(ptx.parse(str(k)).function("k").statements) > 200


def test_instrumented_code_assembles(module, assemble):
    module.declare(".global .u32 loads;")
    module.function("k").prepend(".reg .b32 old;")
    for it in module.function("k").instructions:
        if any(access.space == "global" for access in it.accesses):
            it.insert_before(f"{it.guard or ''} atom.global.add.u32 old, [loads], 1;")
    assert ptx.check(module) == []
    assert str(module).count("atom.global") == 2
    assemble(str(module))


@pytest.mark.parametrize("seed", range(20))
def test_random_edits_do_what_they_would_to_a_list(seed):
    chance, numbers = random.Random(seed), iter(range(10, 10_000))
    model = list(range(10))
    lines = [f"mov.u32 r, {number};" for number in model]
    module = ptx.parse(kernel("\n".join([*lines[:3], "{", *lines[3:6], "}", *lines[6:]])))
    k, handles = module.function("k"), {}
    for _ in range(200):
        if not handles or chance.random() < 0.1:
            listed = {it.operands[1].value: it for it in k.instructions}
            assert list(listed) == model
            assert all(handles.setdefault(number, it) == it for number, it in listed.items())
        number, new = chance.choice(list(handles)), next(numbers)
        it, text = handles[number], f"mov.u32 r, {new};"
        assert it.is_removed == (number not in model)
        if it.is_removed:
            continue
        assert it.operands[1].value == number
        at = model.index(number)
        edits = [
            (lambda it, text: it.insert_before(text), slice(at, at), [new]),
            (lambda it, text: it.insert_after(text), slice(at + 1, at + 1), [new]),
            (lambda it, text: it.replace(f"{{ {text} }}"), slice(at, at + 1), [new]),
            (lambda it, text: it.remove(), slice(at, at + 1), []),
            (lambda it, text: k.prepend(text), slice(0, 0), [new]),
            (lambda it, text: str(module), slice(0, 0), []),
            (lambda it, text: module.strip(debug=True), slice(0, 0), []),
        ]
        edit, place, replacement = chance.choice(edits)
        edit(it, text)
        model[place] = replacement
    assert [it.operands[1].value for it in ptx.parse(str(module)).function("k").instructions] == model
