"""The Python half of `cargo xtask bench --only python`.

It reads a line `load PATH` or the name of a job, does that, and answers with the seconds that it took, or `nan` if
pyptx does not take the module. So both languages take turns, and the way through the pipes does not count.
"""

import importlib
import sys
from collections.abc import Callable
from math import nan
from pathlib import Path
from time import perf_counter

import ptx_tools as ptx

INSERTED = "membar.gl;"


def walk(text: str) -> object:
    return sum(it.opcode == "ld" for function in ptx.parse(text).functions for it in function.instructions)


def operands(text: str) -> object:
    return sum(len(it.operands) for function in ptx.parse(text).functions for it in function.instructions)


def edit(text: str) -> object:
    module = ptx.parse(text)
    for function in module.functions:
        for it in function.instructions:
            it.insert_after(INSERTED)
    return str(module)


def pyptx(text: str) -> object:
    return importlib.import_module("pyptx.parser").parse(text)


JOBS: dict[str, Callable[[str], object]] = {job.__name__: job for job in (ptx.parse, walk, operands, edit, pyptx)}
JOBS["check"] = ptx.check


def main() -> None:
    text = ""
    for line in sys.stdin:
        name, _, path = line.rstrip("\n").partition(" ")
        start = perf_counter()
        try:
            if name == "load":
                text = Path(path).read_bytes().decode()
            else:
                JOBS[name](text)
        except Exception as error:
            if name != "pyptx" or isinstance(error, ImportError):
                raise
            start = nan
        print(perf_counter() - start, flush=True)


if __name__ == "__main__":
    main()
