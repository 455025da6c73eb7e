"""Modules that the tests share."""

from pathlib import Path

import ptx_tools as ptx

ROOT = Path(__file__).parents[2]
KERNELS = sorted(ROOT.glob("kernels/*.ptx"))
ACCEPTED = sorted(ROOT.glob("tests/cases/accept/*.ptx"))
FIXTURES = ROOT / "ptx-binaries/tests/fixtures"
assert KERNELS and ACCEPTED

HEADER = ".version 8.0\n.target sm_80\n.address_size 64\n"
TWO_FUNCTIONS = f"""{HEADER}
.global .u32 unused;
.func helper()
{{
    ret;
}}

.visible .entry k(.param .u32 n, .param .u64 p)
{{
    .reg .b64 a;   .reg .b32 x;  .reg .pred q;
    ld.param.u64   a, [p];  // the pointer
    ld.u32.global  x, [a + 0x10];
    setp.eq.u32    q, x, 0;
    {{
        call helper;
    }}
done:
    @!q st.global.u32 [a], x;
    ret;
}}
"""


def kernel(body, header=HEADER):
    """A module with one kernel `k`. With the usual header, its body starts on line 6."""
    return f"{header}.visible .entry k()\n{{\n{body}\n}}\n"


def instruction(text):
    return ptx.parse(kernel(text), keep_unknown=True).function("k").instructions[0]


def words(thing):
    """A text without its layout."""
    return " ".join(str(thing).split())
