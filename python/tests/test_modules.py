import ptx_tools as ptx
import pytest
from samples import FIXTURES, HEADER, TWO_FUNCTIONS, kernel


@pytest.fixture
def module():
    return ptx.parse(TWO_FUNCTIONS)


def test_retarget_changes_only_the_header(module):
    module.retarget(version="min", target="sm_90")
    assert str(module) == TWO_FUNCTIONS.replace("8.0", "7.8").replace("sm_80", "sm_90")


def test_retarget_for_a_release(module):
    module.retarget(cuda="11.8")
    assert str(module) == TWO_FUNCTIONS.replace("8.0", "7.8")
    with pytest.raises(ptx.HeaderError, match="sm_80"):
        module.retarget(cuda="10.2")
    assert module.version == "7.8"


def test_a_refused_retarget_names_the_obstacle_and_changes_nothing(module):
    module.function("k").instructions[1].insert_after("redux.sync.add.u32 x, x, -1;")
    before = str(module)
    with pytest.raises(ptx.HeaderError, match="sm_80") as raised:
        module.retarget(target="sm_75")
    assert "redux" in before.splitlines()[raised.value.line - 1]
    assert str(module) == before


@pytest.mark.parametrize("options", [{"version": "8.99"}, {"cuda": "new"}, {"target": "sm_1"}, {"target": "a\nb"}])
def test_an_unknown_version_or_target_is_a_value_error(module, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        module.retarget(**options)


def test_kernels():
    text = """.shared .align 8 .b8 tile[24];
    .entry _Z1kPf(.param .u8 flag, .param .u64 .ptr .global .align 16 p) .maxntid 128, 2
    { .reg .b32 a; mov.u32 a, tile; }"""
    [k] = ptx.parse(HEADER + text).kernels()
    assert (k.name, k.demangled, k.param_bytes, k.shared_bytes) == ("_Z1kPf", "k(float*)", 16, 24)
    assert [(it.name, it.type, it.offset, it.size) for it in k.params] == [("flag", ".u8", 0, 1), ("p", ".u64", 8, 8)]
    assert (k.params[1].ptr.space, k.params[1].ptr.align) == (".global", 16)
    assert k.launch_bounds["maxntid"][:2] == [128, 2]
    with pytest.raises(ptx.HeaderError, match="arch="):
        ptx.parse(text).kernels()
    assert ptx.parse(text).kernels(arch="sm_80") == [k]


def test_extract_and_strip(module):
    assert [it.name for it in module.extract("helper").functions] == ["helper"]
    assert str(module) == TWO_FUNCTIONS
    part = module.extract("k")
    module.strip(unused=True)
    assert str(module) == str(part)
    assert "unused" not in str(module) and "ld.u32.global  x, [a + 0x10];" in str(module)
    with pytest.raises(ptx.UnknownFunctionError, match="`helper`"):
        module.extract("k", "helpr")
    with pytest.raises(TypeError):
        module.strip()


def test_strip_debug():
    module = ptx.parse(kernel(".loc 1 2 3\nret;") + '.file 1 "k.cu"\n')
    location, ret = module.function("k").statements
    module.strip(debug=True)
    assert (str(module), location.is_removed, ret.opcode) == (kernel("ret;"), True, "ret")


def test_rename(module):
    module.rename_all({"a": "x", "x": "a"}, function="k")
    assert module.function("k").instructions[1].operands == ["a", "[x+0x10]"]
    before = str(module)
    for old, new, code in [("nothing", "b", "undeclared"), ("helper", "k", "duplicate"), ("k", "a b", "bad-name")]:
        with pytest.raises(ptx.RenameError) as raised:
            module.rename(old, new)
        assert (raised.value.code, raised.value.line, str(module)) == (code, None, before)


def test_format_is_that_of_the_command(module, command):
    for options, flags in [({}, []), ({"renumber": True, "strip_comments": True}, ["--renumber", "--strip-comments"])]:
        assert module.format(**options).encode() == command("fmt", *flags, stdin=bytes(module)).stdout
    assert str(module) == TWO_FUNCTIONS


def test_link(assemble):
    caller = ptx.parse(f"{HEADER}.extern .func f();\n.visible .entry k() {{ call f; }}")
    callee = f"{HEADER}.visible .func f() {{ ret; }}"
    assert caller.undefined_names() == ["f"]
    linked = ptx.link([caller, callee.encode()])
    assert linked.undefined_names() == []
    assemble(str(linked))
    with pytest.raises(ptx.LinkError, match="<module 2>") as raised:
        ptx.link([caller, callee, ptx.parse(callee, name="again.ptx")])
    assert (raised.value.diagnostics[0].file, raised.value.line) == ("again.ptx", 4)
    with pytest.warns(ptx.LinkWarning):
        ptx.link([f"{HEADER}.entry k() {{}}"] * 2)
    with pytest.raises(TypeError):
        ptx.link(callee)
    with pytest.raises(ValueError, match="no module"):
        ptx.link([])


@pytest.mark.parametrize("name", ["plain.fatbin", "zstd.fatbin", "relocatable_device_code.o", "windows.dll"])
def test_unpack_takes_a_path_or_the_contents(name):
    path = FIXTURES / name
    for file in (path, str(path), path.read_bytes()):
        [packed] = ptx.unpack(file)
        assert (packed.number, packed.arch) == (1, "sm_80")
        assert ptx.parse(bytes(packed)).kernels()[0].name == "saxpy"
        assert str(packed).encode() == bytes(packed)


def test_unpack_fails_with_the_cause(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing"):
        ptx.unpack(tmp_path / "missing")
    for contents in (b"", b"no container", (FIXTURES / "zstd.fatbin").read_bytes()[:100]):
        with pytest.raises(ptx.UnpackError):
            ptx.unpack(contents)
