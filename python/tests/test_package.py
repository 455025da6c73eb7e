"""The installed distribution, its command, and the examples in its manual."""

import importlib.metadata
import re
import subprocess
import sys

import ptx_tools as ptx
import pytest
from samples import KERNELS, ROOT, TWO_FUNCTIONS, kernel


def test_the_wheel_is_abi3_typed_and_needs_nothing():
    distribution = importlib.metadata.distribution("ptx-tools")
    assert (distribution.version, distribution.requires) == (ptx.__version__, None)
    assert "-abi3-" in distribution.read_text("WHEEL")
    assert {"py.typed", "_native.pyi", "LICENSE-MIT", "LICENSE-APACHE"} <= {file.name for file in distribution.files}
    assert str(distribution.locate_file("ptx_tools/__init__.py")) == ptx.__file__


def test_import_loads_no_other_module():
    program = "import sys; old = set(sys.modules); import ptx_tools; print(*sorted(set(sys.modules) - old))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "ptx_tools ptx_tools._native\n"


def test_the_command_has_the_exit_statuses_of_the_native_one(command, tmp_path):
    assert command("--version").stdout.decode().split() == ["ptx-tools", ptx.__version__]
    assert command("check", *KERNELS).returncode == 0
    faulty = command("check", stdin=kernel("bogus;").encode())
    assert (faulty.returncode, faulty.stdout) == (1, b"") and b"<stdin>:6:1" in faulty.stderr
    assert command("check", tmp_path / "missing.ptx").returncode == 2
    assert command("bogus").returncode == 2


def test_the_command_prints_a_last_line_without_a_line_end(command):
    text = TWO_FUNCTIONS.rstrip().encode()
    assert command("retarget", "--version", "8.4", stdin=text).stdout == text.replace(b"8.0", b"8.4")


def test_the_command_is_quiet_when_its_reader_goes_away():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "ptx_tools", "spec"], **pipes) as process:
        assert process.stdout.read(1) == b"{"
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("page", ["python/README.md", "docs/python.md", "docs/spec-json.md"])
def test_the_examples_of_a_page_run(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    text, names = (ROOT / page).read_text(encoding="utf-8"), {}
    examples = list(re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    assert examples
    for example in examples:
        lines_above = "\n" * text.count("\n", 0, example.start(1))
        exec(compile(lines_above + example[1], page, "exec"), names)
