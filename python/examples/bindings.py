"""Prints a typed Python function for each instruction of a family. Each gives the instruction's text.

Usage: ptx-tools spec | python bindings.py mbarrier > mbarrier.py
"""

import json
import keyword
import sys
from typing import Any

PRELUDE = """from __future__ import annotations
from collections.abc import Sequence
from typing import Literal, NamedTuple, NewType

Pred = NewType("Pred", str)
B8 = NewType("B8", str)
B16 = NewType("B16", str)
B32 = NewType("B32", str)
B64 = NewType("B64", str)
B128 = NewType("B128", str)
Symbol = NewType("Symbol", str)

class Address(NamedTuple):
    base: B32 | B64 | Symbol
    offset: int = 0

class Pair(NamedTuple):
    first: str | Sequence[str]
    second: Pred

def _text(operand: object) -> str:
    match operand:
        case Address(base, offset): return f"[{base}+{offset}]" if offset else f"[{base}]"
        case Pair(first, second): return f"{_text(first)}|{second}"
        case tuple(): return "[" + ", ".join(map(_text, operand)) + "]"
        case list(): return "{" + ", ".join(map(_text, operand)) + "}"
    return str(operand)

def _line(words: Sequence[str | None], operands: Sequence[object]) -> str:
    return "".join(filter(None, words)) + " " + ", ".join(_text(it) for it in operands if it is not None) + ";"
"""
OTHER_TYPES = {"sink": "Literal['_']", "symbol": "Symbol", "function": "Symbol", "label": "Symbol"}


def outcomes(value: Any) -> list[Any]:
    """Every constant that a value can have, whatever the modifiers are."""
    return [it for case in value["cases"] for it in outcomes(case["then"])] if isinstance(value, dict) else [value]


def python_types(operand: Any, types: dict[str, Any]) -> set[str]:
    if operand["shape"] == "address":
        return {"Address"}
    if parts := [python_types(part, types) for part in operand["parts"]]:
        any_part = " | ".join(sorted(set().union(*parts)))
        by_shape = {"pair": {"Pair", *parts[0]}, "tuple": {f"tuple[{any_part}, ...]"}, "vector": {f"list[{any_part}]"}}
        return by_shape[operand["shape"]]
    scalars = {OTHER_TYPES[it] for it in operand["accepts"] if it in OTHER_TYPES}
    for ty in (types[name] for name in outcomes(operand["checked_type"]) if name):
        if "reg" in operand["accepts"]:
            registers = ty["registers"] + (ty["wider"] if "wider" in operand["accepts"] else [])
            scalars |= {"Pred" if it == ".pred" else f"B{types[it]['bits']}" for it in registers}
        if "imm" in operand["accepts"]:
            scalars |= {"int" if it == "int" else "float" for it in ty["literals"]}
    scalars = scalars or {"str"}
    lengths = [length for it in operand["lengths"] for length in outcomes(it)]
    vectors = {f"list[{' | '.join(sorted(scalars))}]"} if any(lengths) else set()
    return vectors | (scalars if 0 in lengths else set())


def identifier(name: str) -> str:
    return name.replace(".", "_").replace("::", "_") + "_" * keyword.iskeyword(name)


def function(instruction: Any, types: dict[str, Any]) -> str:
    positional: list[str] = []
    named: list[str] = []
    words = [repr(instruction["name"])]
    for field in instruction["operands"]:
        uses = [it for form in instruction["forms"] for it in form["operands"] if it["field"] == field["name"]]
        choices = sorted({choice for use in uses for choice in python_types(use, types)})
        if field["required"]:
            positional.append(f"{identifier(field['name'])}: {' | '.join(choices)}")
        else:
            named.append(f"{identifier(field['name'])}: {' | '.join([*choices, 'None'])} = None")
    for field in instruction["modifiers"]:
        name, values = identifier(field["name"]), field["values"]
        if field["required"] and len(values) == 1:
            words.append(repr(values[0]))
        else:
            named.append(f"{name}: Literal{values}" + ("" if field["required"] else " | None = None"))
            words.append(name)
    parameters = ", ".join([*positional, "*", *named] if named else positional)
    operands = ", ".join(identifier(field["name"]) for field in instruction["operands"])
    return (
        f"def {identifier(instruction['name'])}({parameters}) -> str:\n"
        f"    {instruction['summary']!r}\n"
        f"    return _line([{', '.join(words)}], [{operands}])\n"
    )


def bindings(spec: Any, family: str) -> str:
    if spec["format"] != 1:
        raise SystemExit(f"this script reads format 1, not {spec['format']}")
    types = {it["name"]: it for it in spec["types"]}
    members = [it for it in spec["instructions"] if f"{it['name']}.".startswith(f"{family}.")]
    if not members:
        raise SystemExit(f"there is no instruction `{family}`, nor a family of that name")
    return "\n".join([PRELUDE, *(function(it, types) for it in members)])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    print(bindings(json.load(sys.stdin.buffer), sys.argv[1]), end="")
