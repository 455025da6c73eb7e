"""Parse, check and rewrite NVIDIA PTX, without CUDA."""

from ptx_tools._native import VERSION as _VERSION
from ptx_tools._native import (
    Access,
    Diagnostic,
    Function,
    Instruction,
    Kernel,
    Module,
    Need,
    Operand,
    PackedModule,
    Param,
    Pointer,
    Related,
    Requirements,
    SharedVariable,
    Statement,
    Statements,
    check,
    link,
    lint,
    parse,
    requires,
    spec,
    unpack,
)

__version__ = _VERSION

__all__ = [
    "Access",
    "Diagnostic",
    "Error",
    "Function",
    "HeaderError",
    "Instruction",
    "Kernel",
    "LinkError",
    "LinkWarning",
    "Module",
    "Need",
    "Operand",
    "PackedModule",
    "Param",
    "ParseError",
    "Pointer",
    "Related",
    "RemovedError",
    "RenameError",
    "Requirements",
    "SharedVariable",
    "Statement",
    "Statements",
    "UnknownFunctionError",
    "UnpackError",
    "check",
    "link",
    "lint",
    "parse",
    "requires",
    "spec",
    "unpack",
]


class Error(Exception):
    """Why a call failed. `str` shows the first faults with their excerpts.

    `diagnostics` has every fault that has a place in a text, and the other attributes are those of the first. Without
    any, `line` and `column` are None.
    """

    def __init__(self, text: str, code: str, diagnostics: list[Diagnostic]) -> None:
        super().__init__(text, code, diagnostics)
        first = diagnostics[0] if diagnostics else None
        self.code = code
        self.diagnostics = diagnostics
        self.message = first.message if first else text
        self.line = first.line if first else None
        self.column = first.column if first else None
        self.help = first.help if first else None

    def __str__(self) -> str:
        return str(self.args[0])


class ParseError(Error):
    """A module, or text to insert into one, has syntax faults."""


class HeaderError(Error):
    """The module cannot have the `.version` or `.target` that was asked for, or its own is missing or at fault."""


class LinkError(Error):
    """The modules disagree on a symbol, or no header suits all."""


class RenameError(Error):
    """A name is not declared there, or the new one is invalid or would change what some name means."""


class UnknownFunctionError(Error, LookupError):
    """The module defines no kernel or function with this name."""


class RemovedError(Error):
    """The statement or function has been removed or replaced."""


class UnpackError(Error):
    """The container is of an unknown format, is damaged or holds no PTX."""


class LinkWarning(UserWarning):
    """Linking has left DWARF out, or renamed a private kernel."""
