import json
import random
import subprocess
import sys
from collections import defaultdict
from types import SimpleNamespace

import jsonschema_rs
import ptx_tools as ptx
import pytest
from bindings import bindings, identifier
from samples import ROOT, kernel
from spec_reader import DECLARATIONS, Instance, NeedsDeclaration

TARGETS = ["sm_90a", "sm_100a", "sm_103a", "sm_107a", "sm_120a"]
TRIES = 40


def test_the_command_prints_what_its_schema_describes_and_nothing_else(command, spec):
    assert json.loads(command("spec").stdout) == json.loads(command("spec", "--pretty").stdout) == spec
    schema = json.loads(command("spec", "--schema").stdout)
    for definition in [schema, *schema["$defs"].values()]:
        assert definition["description"]
        if "properties" in definition:
            assert all(key["description"] for key in definition["properties"].values())
            definition["additionalProperties"] = False
    validator = jsonschema_rs.validator_for(schema)
    validator.validate(spec)
    assert not validator.is_valid(spec | {"targets": [spec["targets"][0] | {"undocumented": 1}]})


def generate(spec, family):
    names = {}
    exec(bindings(spec, family), names)
    return SimpleNamespace(**names)


def call(functions, instance):
    """The text of an instance, from its generated function."""

    def argument(operand):
        if not isinstance(operand, SimpleNamespace):
            return operand
        parts = list(map(argument, operand.parts))
        if operand.shape == "pair":
            return functions.Pair(*parts) if parts[1:] else parts[0]
        return functions.Address(*parts) if operand.shape == "address" else tuple(parts)

    implied = {it["name"] for it in instance.instruction["modifiers"] if it["required"] and len(it["values"]) == 1}
    arguments = {name: value for name, value in instance.modifiers.items() if name not in implied}
    arguments |= {name: argument(operand) for name, operand in instance.operands.items()}
    function = getattr(functions, identifier(instance.instruction["name"]))
    return function(**{identifier(name): value for name, value in arguments.items()})


@pytest.fixture(scope="module")
def instances(spec):
    """Seeded uses of every form whose operands need no declarations, each on a target that takes it, if any does."""
    chance, made = random.Random(1), []
    for instruction in spec["instructions"]:
        functions = generate(spec, instruction["name"])
        for form in instruction["forms"] * TRIES:
            try:
                it = Instance(spec, instruction, form, chance)
            except NeedsDeclaration:
                continue
            it.is_valid = any(map(it.is_valid_on, TARGETS))
            it.text = call(functions, it)
            it.module = kernel(f"{DECLARATIONS}\n{it.text}", it.header())
            made.append(it)
    return made


def test_what_the_json_allows_passes_the_checker(instances, spec):
    valid = [it for it in instances if it.is_valid]
    faults = {it.text: fault.message for it in valid for fault in ptx.check(it.module) if fault.severity == "error"}
    # These gates are those of the function around the instruction.
    features = tuple(it["summary"] for it in spec["features"])
    assert {text: message for text, message in faults.items() if not message.startswith(features)} == {}
    untried = {it["name"] for it in spec["instructions"]} - {it.instruction["name"] for it in valid}
    assert untried == {"bra", "brx.idx", "call"}


def test_what_the_json_forbids_does_not(instances):
    # With several forms, another one may allow it.
    invalid = [it for it in instances if not it.is_valid and len(it.instruction["forms"]) == 1]
    assert len(invalid) > 100
    assert [it.text for it in invalid if not ptx.check(it.module)] == []


def test_the_json_and_the_library_agree_on_meaning(instances):
    for it in (it for it in instances if it.is_valid):
        [parsed] = ptx.parse(it.module).function("k").instructions
        accesses = [a for a in it.form["accesses"] if it.value(a["when"]) and a["operand"] in it.leaves]
        described = [(a["kind"], it.value(a["space"]), it.value(a["ordering"]) or ".weak") for a in accesses]
        assert sorted(described) == sorted((a.kind, a.space, a.ordering) for a in parsed.accesses), it.text
        sizes = {it.value(a["bytes"]) for a in accesses} - {None}
        assert sizes <= {a.size for a in parsed.accesses}, it.text
        assert {e["name"] for e in it.form["effects"] if it.value(e["when"])} == parsed.effects, it.text
        descriptions = [operand for operand in it.form["operands"] if operand["field"] in it.operands]
        for operand, description in zip(parsed.operands, descriptions, strict=True):
            if description["shape"] == "value":
                assert (operand.role, operand.type) == (description["role"], it.value(description["type"])), it.text


@pytest.mark.parametrize("family", ["mbarrier", "cp.async", "atom", "shfl", "ldmatrix", "mul"])
def test_ptxas_assembles_what_generated_functions_write(instances, assemble, family):
    members = [it for it in instances if f"{it.instruction['name']}.".startswith(f"{family}.")]
    modules, counts = defaultdict(list), defaultdict(int)
    for it in members:
        counts[it.form["syntax"]] += it.is_valid
        if it.is_valid and counts[it.form["syntax"]] <= 4:
            modules[it.header()].append(it.text)
    assert {it.instruction["name"] for it in members} == {it.instruction["name"] for it in members if it.is_valid}
    assert modules
    for header, lines in modules.items():
        assemble(header + "".join(f".entry k{n}() {{ {DECLARATIONS}\n{line} }}\n" for n, line in enumerate(lines)))


def test_mypy_checks_the_calls_of_generated_functions(command, tmp_path):
    script = [sys.executable, ROOT / "python/examples/bindings.py", "mbarrier"]
    generated = subprocess.run(script, input=command("spec").stdout, capture_output=True, check=True)
    (tmp_path / "mbarrier.py").write_bytes(generated.stdout)
    (tmp_path / "user.py").write_text("""from mbarrier import *
mbarrier_init(Address(B64("%rd1")), 32, space=".shared")
mbarrier_init(Address(B64("%rd1")), 32, space=".global")
mbarrier_init(Address(B64("%rd1")), Pred("%p1"))
mbarrier_init(B64("%rd1"), 32)
""")
    mypy = [sys.executable, "-m", "mypy", "--strict", "--no-error-summary", "user.py"]
    errors = subprocess.run(mypy, cwd=tmp_path, capture_output=True, text=True).stdout
    assert [line.split(": ")[0] for line in errors.splitlines()] == ["user.py:3", "user.py:4", "user.py:5"], errors
