import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import ptx_tools as ptx
import pytest


@pytest.fixture(scope="session")
def spec():
    return ptx.spec()


@pytest.fixture(scope="session")
def command():
    """Runs the `ptx-tools` that the wheel has installed."""
    program = Path(sysconfig.get_path("scripts"), "ptx-tools")
    return lambda *arguments, stdin=b"": subprocess.run([program, *arguments], input=stdin, capture_output=True)


@pytest.fixture
def assemble(tmp_path):
    """Fails unless ptxas makes a cubin of a module."""
    ptxas = os.environ.get("PTXAS") or shutil.which("ptxas")
    assert ptxas, "these tests need ptxas on the PATH or in $PTXAS; `cargo xtask python` installs it"

    def run(text):
        (tmp_path / "in.ptx").write_text(text)
        arguments = [ptxas, "-arch", ptx.parse(text).target, "in.ptx", "-o", "out.cubin"]
        result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr

    return run
