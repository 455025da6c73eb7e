import json

import ptx_tools as ptx
import pytest
from samples import HEADER, KERNELS, ROOT, TWO_FUNCTIONS, kernel

FINDINGS = {
    "read before any write": ".reg .b64 a; .reg .b32 x; mov.u64 a, 0;\nst.global.u32 [a], x;",
    "shared as generic": ".shared .u32 slot; .reg .b64 a; mov.u64 a, slot;\nst.u32 [a], 1;",
    "misaligned": ".shared .align 16 .b8 tile[128]; .reg .b32 v<4>;\nld.shared.v4.u32 {v0, v1, v2, v3}, [tile+33];",
}


def as_json(fault):
    keys = ("file", "line", "column", "severity", "code", "message", "help")
    related = fault.related and {key: getattr(fault.related, key) for key in ("line", "column", "message")}
    return {key: getattr(fault, key) for key in keys} | {"related": related}


def test_check_says_what_the_command_says(command):
    paths = sorted(ROOT.glob("tests/cases/reject/*.ptx"))
    printed = [json.loads(line) for line in command("check", "--format", "json", *paths).stdout.splitlines()]
    assert len(printed) >= len(paths) > 0
    assert [as_json(fault) for path in paths for fault in ptx.check(path.read_bytes(), name=str(path))] == printed


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"cuda": "11.8"}, ["--cuda", "11.8"]),
        ({"arch": "sm_75"}, ["--arch", "sm_75"]),
        ({"complete": True}, ["--complete"]),
    ],
)
def test_each_option_of_check_is_that_of_the_command(command, options, flags):
    text = f"{HEADER}.extern .func f();\n.entry k() {{ call f; }}"
    assert ptx.check(text) == []
    [fault] = ptx.check(text, name="<stdin>", **options)
    assert as_json(fault) == json.loads(command("check", "--format", "json", *flags, stdin=text.encode()).stdout)


@pytest.mark.parametrize("options", [{"cuda": "12.77"}, {"cuda": ""}, {"arch": "sm_1"}])
def test_an_unknown_release_or_architecture_is_a_value_error(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ptx.check(TWO_FUNCTIONS, **options)


def test_the_places_in_an_edited_module_are_those_of_its_text():
    module = ptx.parse(TWO_FUNCTIONS, name="two.ptx")
    assert ptx.check(module) == []
    module.function("k").prepend("trap;\nmov.u32 nowhere, 1;")
    [fault] = ptx.check(module)
    assert (fault.file, fault.code) == ("two.ptx", "undeclared")
    assert str(module).splitlines()[fault.line - 1][fault.column - 1 :].startswith("nowhere")
    assert str(fault).startswith(f"two.ptx:{fault.line}:{fault.column}: error[undeclared]: ")


@pytest.mark.parametrize("body", FINDINGS.values(), ids=FINDINGS)
def test_lint_finds_what_check_does_not(body, command):
    text = kernel(body)
    assert ptx.check(text) == []
    [finding] = ptx.lint(text, name="<stdin>")
    assert (finding.line, finding.severity) == (7, "warning")
    assert as_json(finding) == json.loads(command("lint", "--format", "json", stdin=text.encode()).stdout)
    assert ptx.lint(ptx.parse(text, name="<stdin>")) == [finding]
    assert ptx.lint(text, allow=[finding.code]) == []


def test_lint_is_silent_on_sound_kernels_and_reports_syntax_faults():
    assert [ptx.lint(path.read_text()) for path in KERNELS] == [[]] * len(KERNELS)
    assert [it.severity for it in ptx.lint(kernel("bogus;"))] == ["error"]
    with pytest.raises(ValueError, match="misaligned"):
        ptx.lint("", allow=["typo"])


def test_requires():
    found = ptx.requires(kernel(".reg .b32 r;\nredux.sync.add.u32 r, r, -1;"))
    assert (found.version, found.targets[0], found.versions["sm_90"]) == ("7.0", "sm_80", "7.8")
    assert found.cuda == "11.0"
    [need] = [need for need in found.needs if "redux" in need.what]
    assert (need.line, need.version, need.targets[0]) == (7, "7.0", "sm_80")
    with pytest.raises(ptx.HeaderError):
        ptx.requires(".entry k() {}")
