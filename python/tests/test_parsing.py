import copy
import pickle
import re

import ptx_tools as ptx
import pytest
from samples import ACCEPTED, HEADER, KERNELS, TWO_FUNCTIONS, kernel

ODD_TEXTS = {
    "CRLF": TWO_FUNCTIONS.replace("\n", "\r\n").encode(),
    "no last line end": TWO_FUNCTIONS.rstrip().encode(),
    "byte order mark": b"\xef\xbb\xbf" + TWO_FUNCTIONS.encode(),
    "C string": TWO_FUNCTIONS.encode() + b"\0",
    "Latin-1": TWO_FUNCTIONS.encode().replace(b"the pointer", b"caf\xe9 \xff\xf4"),
    "private use": TWO_FUNCTIONS.replace("the pointer", "é \U0010fe80 \U0010feff").encode(),
}


@pytest.mark.parametrize("path", KERNELS + ACCEPTED, ids=lambda path: path.name)
def test_an_edit_changes_only_its_own_bytes(path):
    original = path.read_bytes()
    module = ptx.parse(original)
    assert bytes(module) == original
    for function in module.functions:
        for it in function.instructions:
            it.insert_before("pmevent 13;")
    edited = bytes(module)
    assert edited.count(b"pmevent") - original.count(b"pmevent") == sum(
        len(function.instructions) for function in ptx.parse(original).functions
    )
    rest = iter(edited)
    assert all(byte in rest for byte in original)


@pytest.mark.parametrize("text", ODD_TEXTS.values(), ids=ODD_TEXTS)
@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview, lambda it: it.decode(errors="surrogateescape")])
def test_any_kind_of_text_comes_back_byte_for_byte(text, kind):
    module = ptx.parse(kind(text))
    assert bytes(module) == text
    assert str(module) == text.decode(errors="surrogateescape")
    module.retarget(version="8.4")
    module.function("k").instructions[0].replace("trap;")
    assert bytes(module) == text.replace(b"8.0", b"8.4").replace(b"ld.param.u64   a, [p];", b"trap;")


@pytest.mark.parametrize("thing", [None, 1, ["ret;"], KERNELS[0]])
@pytest.mark.parametrize("function", [ptx.parse, ptx.check, ptx.lint, ptx.requires])
def test_what_is_no_text_is_a_type_error(function, thing):
    with pytest.raises(TypeError, match="expected str or bytes"):
        function(thing)


def test_a_parse_error_has_every_fault_with_its_place():
    with pytest.raises(ptx.ParseError) as raised:
        ptx.parse(kernel("  ret;\n  /* é */ addd.u32 a, b, c;\n  mov.u32 a;"), name="bad.ptx")
    error = raised.value
    assert (error.line, error.column, error.code) == (7, 11, "unknown-opcode")
    assert [(it.file, it.line, it.severity) for it in error.diagnostics] == [
        ("bad.ptx", 7, "error"),
        ("bad.ptx", 8, "error"),
    ]
    assert "addd" in error.message
    assert "bad.ptx:7:11" in str(error)
    restored = pickle.loads(pickle.dumps(error))
    assert (type(restored), str(restored), restored.diagnostics) == (ptx.ParseError, str(error), error.diagnostics)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"\x50\xed\x55\xba\x01\x00\x10\x00" + bytes(64), "unpack"),
        (("// made by hand\n" + TWO_FUNCTIONS).replace("\n", "\\n"), "escaped"),
        (kernel("mov.u32 \udcff, 1;"), "U.FFFD"),
    ],
)
def test_text_that_cannot_be_meant_is_refused_with_the_cause(text, message):
    with pytest.raises(ptx.ParseError, match=message):
        ptx.parse(text)
    assert re.search(message, ptx.check(text)[0].message)


def test_unknown_instructions_stay_on_request():
    text = kernel("@p frob.fast.u32 a, [b];")
    with pytest.raises(ptx.ParseError):
        ptx.parse(text)
    module = ptx.parse(text, keep_unknown=True)
    [it] = module.function("k").instructions
    assert (it.opcode, it.modifiers, it.mnemonic, it.guard) == ("frob", [".fast", ".u32"], "frob.fast.u32", "@p")
    assert it.operands == ["a", "[b]"]
    it.insert_after("twiddle a;")
    assert "twiddle" in str(copy.deepcopy(module))


def test_the_header():
    module = ptx.parse(HEADER.replace("sm_80", "sm_90a, debug"))
    assert (module.version, module.target, module.target_options) == ("8.0", "sm_90a", ["debug"])
    assert module.address_size == 64
    bare = ptx.parse("")
    assert (bare.version, bare.target, bare.address_size, bare.functions) == (None, None, None, [])
    bare.declare(HEADER)
    assert (bare.version, bare.target, bare.address_size) == ("8.0", "sm_80", 64)


def test_a_copy_is_independent():
    module = ptx.parse(TWO_FUNCTIONS, name="two.ptx")
    module.function("k").instructions[0].remove()
    for other in (copy.copy(module), pickle.loads(pickle.dumps(module))):
        assert (str(other), other.name) == (str(module), "two.ptx")
        other.function("k").instructions[0].remove()
        assert str(other) != str(module)
