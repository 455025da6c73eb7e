"""Makes and judges instructions from the JSON of `ptx-tools spec` alone, as its schema describes it."""

import math
import operator
import random
import re
from dataclasses import dataclass, field
from types import SimpleNamespace

REGISTERS = [".pred", ".b8", ".b16", ".b32", ".b64", ".b128"]
DECLARATIONS = " ".join(f".reg {ty} %{ty[1:]}_<300>;" for ty in REGISTERS)


def ordered(value):
    return tuple(map(int, value.split("."))) if isinstance(value, str) else value


def divide(a, b):
    return math.trunc(a / b) if b else 0


OPERATIONS = {
    "not": operator.not_,
    "and": lambda a, b: bool(a and b),
    "or": lambda a, b: bool(a or b),
    "if": lambda a, b, c: b if a else c,
    "in": lambda a, *others: a in others,
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": lambda a, b: ordered(a) < ordered(b),
    "less_or_equal": lambda a, b: ordered(a) <= ordered(b),
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": divide,
    "remainder": lambda a, b: a - b * divide(a, b) if b else 0,
    "max": max,
    "number": lambda a, b: dict(enumerate(map(int, re.findall(r"\d+", a or "")))).get(b, 0),
}


class NeedsDeclaration(Exception):
    """The operand is a label, a function or the like."""


@dataclass
class Instance:
    """One use of a form, which may break its rules."""

    spec: dict
    instruction: dict
    form: dict
    chance: random.Random
    modifiers: dict = field(default_factory=dict)
    # By field: a register or number, a list for a vector, or a shape with its parts.
    operands: dict = field(default_factory=dict)
    # By the name of each operand or part that is written: its description, and its facts.
    leaves: dict = field(default_factory=dict)
    target: str = ""
    registers: int = 0

    def __post_init__(self):
        self.types = {it["name"]: it for it in self.spec["types"]}
        self.version = self.spec["versions"][-1]
        row = self.chance.choice(self.form["modifiers"])
        self.modifiers = {name: self.chance.choice(values) for name, values in row.items()}
        self.operands = {it["field"]: self.make(it) for it in self.written(self.form["operands"])}

    def value(self, value):
        if not isinstance(value, dict):
            return value
        if "switch" in value:
            [case] = [case for case in value["cases"] if self.modifiers[value["switch"]] in case["in"]]
            return self.value(case["then"])
        if "fact" in value:
            _, facts = self.leaves.get(value["operand"], (None, {}))
            return facts.get(value["fact"], None if value["fact"] in ("type", "space") else 0)
        own = {
            "version": lambda: self.version,
            "target": lambda: self.target,
            "bits": lambda ty: self.types[ty]["bits"] if ty else 0,
            "kind": lambda ty: ty and self.types[ty]["kind"],
            "wide": lambda ty: ty and f"{ty.rstrip('0123456789')}{2 * self.types[ty]['bits']}",
        }
        return (OPERATIONS | own)[value["op"]](*map(self.value, value["args"]))

    def written(self, operands):
        groups = {it["group"]: self.chance.random() < 0.5 for it in operands}
        groups |= {it["group"]: self.value(it["present"]) for it in operands if it["present"] is not None}
        return [it for it in operands if groups[it["group"]]]

    def register(self, ty):
        self.registers += 1
        return f"%{ty[1:]}_{self.registers}"

    def make(self, operand):
        if operand["parts"]:
            parts = [self.make(part) for part in self.written(operand["parts"])]
            return parts if operand["shape"] == "vector" else SimpleNamespace(shape=operand["shape"], parts=parts)
        ty, accepts = self.types.get(self.value(operand["checked_type"]) or ".b64"), operand["accepts"]
        if operand["shape"] == "list" or {"label", "targets", "callee", "metadata"} & set(accepts):
            raise NeedsDeclaration
        facts = {"has": 1, "len": self.value(operand["lengths"][0])}
        self.leaves[operand["name"]] = (operand, facts)
        widths = [it for it in ty["registers"] + ty["wider"] * ("wider" in accepts) if it in REGISTERS]
        if operand["shape"] == "address":
            facts |= {"reg": 1, "type": ".b64" if ".b64" in widths else widths[0]}
            return SimpleNamespace(shape="address", parts=[self.register(facts["type"])])
        if "sink" in accepts and not facts["len"] and ("reg" not in accepts or self.chance.random() < 0.3):
            facts["sink"] = 1
            return "_"
        if "reg" in accepts:
            facts |= {"reg": 1, "type": widths[0], "selected": "needs_selector" in accepts}
            selector = re.sub(r"\[(\d)-\d\]", r"\1", operand["selectors"][0]) if facts["selected"] else ""
            elements = [self.register(widths[0]) + selector for _ in range(facts["len"] or 1)]
        else:
            facts |= {"imm": 1, "value": self.chance.choice(self.chance.choice(operand["ranges"] or [[0, 1, 16]]))}
            elements = [facts["value"] if "int" in ty["literals"] else float(facts["value"])] * (facts["len"] or 1)
        return elements if facts["len"] else elements[0]

    def is_valid_on(self, target):
        self.target = target
        for gate in self.form["gates"]:
            within = ordered(self.version) >= ordered(gate["version"] or "0.0")
            within &= gate["targets"] is None or target in gate["targets"]
            if self.value(gate["when"]) and within != (gate["kind"] == "since"):
                return False
        return all(self.value(rule["holds"]) for rule in self.form["rules"])

    def header(self):
        return f".version {self.version}\n.target {self.target}\n.address_size 64\n"
