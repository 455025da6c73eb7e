"""Threads, and input that is damaged or extreme. A panic would be a `BaseException`, which nothing here catches."""

import contextlib
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import ptx_tools as ptx
import pytest
from samples import ACCEPTED, FIXTURES, HEADER, KERNELS, kernel

LARGE = kernel(".reg .b32 r; mov.u32 r, 0;\n" + "add.u32 r, r, 1;\n" * 50_000)
LONG_CALLS = {
    "parse": lambda module: ptx.parse(LARGE),
    "check": lambda module: ptx.check(LARGE),
    "lint": lambda module: ptx.lint(LARGE),
    "requires": lambda module: ptx.requires(LARGE),
    "link": lambda module: ptx.link([LARGE]),
    "format": lambda module: module.format(),
    "retarget": lambda module: module.retarget(version="8.4"),
    "extract": lambda module: module.extract("k"),
    "rename": lambda module: module.rename("k", "k"),
}


@pytest.mark.parametrize("call", LONG_CALLS.values(), ids=LONG_CALLS)
def test_other_threads_run_during_a_long_call(call):
    module, start, has_run = ptx.parse(LARGE), threading.Lock(), []
    start.acquire()
    other = threading.Thread(target=lambda: has_run.append(start.acquire()))
    interval = sys.getswitchinterval()
    # From here on, this thread keeps the GIL unless it gives it away.
    sys.setswitchinterval(1e3)
    try:
        other.start()
        start.release()
        assert not has_run
        for _ in range(1000):
            call(module)
            if has_run:
                break
        assert has_run
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_threads_share_a_module():
    module = ptx.parse(kernel(".reg .b32 r;\n" + "".join(f"mov.u32 r, {number};\n" for number in range(2000))))
    listed = module.function("k").instructions

    def work(thread):
        for number in range(thread, len(listed), 4):
            assert listed[number].operands[1].value == number
            listed[number].insert_after(f"add.u32 r, r, {number};")
            if number % 101 == 0:
                assert ptx.check(module) == []
                module.strip(unused=True)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    found = [(it.opcode, it.operands[-1].value) for it in module.function("k").instructions]
    assert found == [(opcode, number) for number in range(2000) for opcode in ("mov", "add")]


def attributes(thing):
    return [getattr(thing, name) for name in dir(thing) if not name.startswith("_")]


def use_everything(text):
    """Whether the text parses."""
    ptx.check(text)
    ptx.lint(text)
    try:
        module = ptx.parse(text, keep_unknown=True)
    except ptx.ParseError as error:
        assert error.line >= 1 and error.code and str(error).encode()
        return False
    assert bytes(module) == text
    for function in module.functions:
        attributes(function)
        for it in function.statements:
            attributes(it)
            repr(it)
            for operand in getattr(it, "operands", []):
                attributes(operand)
            it.insert_after("trap;")
    ptx.parse(bytes(module), keep_unknown=True)
    for operation in (
        module.kernels,
        lambda: module.format(renumber=True),
        lambda: ptx.requires(module),
        lambda: module.retarget(version="min", target="sm_90"),
        lambda: [module.extract(it.name) for it in module.functions],
        lambda: [module.rename(it.name, f"{it.name}_2") for it in module.functions],
        lambda: module.strip(debug=True, unused=True),
    ):
        with contextlib.suppress(ptx.Error):
            operation()
    return True


def damage(data, chance):
    at, source = chance.randrange(len(data)), chance.randrange(len(data))
    filling = chance.choice([b"", chance.randbytes(1), data[source : source + chance.randrange(12)]])
    return data[:at] + filling + data[at + chance.randrange(4) :]


def test_damaged_modules_raise_only_our_errors():
    chance, texts = random.Random(1), [path.read_bytes() for path in KERNELS + ACCEPTED]
    assert all(map(use_everything, texts))
    parsed = [use_everything(damage(chance.choice(texts), chance)) for _ in range(1500)]
    assert 100 < sum(parsed) < 1400


def test_damaged_containers_raise_only_our_errors():
    chance, refused = random.Random(1), 0
    containers = [(FIXTURES / name).read_bytes() for name in ("lz4.fatbin", "zstd.fatbin", "library.a", "windows.dll")]
    for _ in range(1000):
        try:
            list(map(str, ptx.unpack(damage(chance.choice(containers), chance))))
        except ptx.UnpackError:
            refused += 1
    assert 0 < refused < 1000


def test_the_deepest_nesting_fits_the_stack_of_a_small_thread():
    # An overflow would end the process.
    program = f"""import threading, ptx_tools as ptx
def work():
    text = {HEADER!r} + ".entry k() {{ .reg .b32 r;" + "{{" * 250 + "mov.u32 r, 1;" + "}}" * 250
    text += "mov.u32 r, " + "(" * 120 + "1" + ")" * 120 + "; }}"
    module = ptx.parse(text)
    for it in module.function("k").instructions:
        it.insert_after(f"mov.u32 r, {{it.operands[1].value}};")
    print(ptx.check(module), ptx.lint(module), module.format().count("mov"))
threading.stack_size(512 * 1024)
threading.Thread(target=work).start()
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "[] [] 4\n"), result.stderr
