"""The Python half of `cargo xtask bench --only python`.

It reads a line `load PATH` or the name of a job, does that, and answers `done`, or `refused` if pyptx does not take
the module. The other half takes the time, so that both languages take turns on one clock.
"""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path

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
        answer = "done"
        try:
            if name == "load":
                text = Path(path).read_bytes().decode()
            else:
                JOBS[name](text)
        except Exception as error:
            if name != "pyptx" or isinstance(error, ImportError):
                raise
            answer = "refused"
        print(answer, flush=True)


if __name__ == "__main__":
    main()
