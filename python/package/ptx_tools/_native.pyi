import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import GenericAlias
from typing import Any, Final, Generic, Literal, TypeAlias, TypeVar, final, overload

from typing_extensions import disjoint_base

__all__ = [
    "VERSION",
    "Access",
    "Diagnostic",
    "Function",
    "Instruction",
    "Kernel",
    "Module",
    "Need",
    "Operand",
    "PackedModule",
    "Param",
    "Pointer",
    "Related",
    "Requirements",
    "SharedVariable",
    "Statement",
    "Statements",
    "check",
    "link",
    "lint",
    "parse",
    "requires",
    "run",
    "spec",
    "unpack",
]

_Text: TypeAlias = str | bytes | bytearray | memoryview
_Item_co = TypeVar("_Item_co", bound=Statement, covariant=True)

VERSION: Final[str]

def parse(text: _Text, *, name: str | None = None, keep_unknown: bool = False) -> Module: ...
def check(
    text: _Text | Module,
    *,
    name: str | None = None,
    cuda: str | None = None,
    arch: str | None = None,
    complete: bool = False,
) -> list[Diagnostic]: ...
def lint(text: _Text | Module, *, name: str | None = None, allow: Sequence[str] | None = None) -> list[Diagnostic]: ...
def requires(text: _Text | Module, *, name: str | None = None) -> Requirements: ...
def link(modules: Iterable[_Text | Module]) -> Module: ...
def unpack(file: _Text | os.PathLike[str], *, scan: bool = False, any_size: bool = False) -> list[PackedModule]: ...
def spec() -> dict[str, Any]: ...
def run(arguments: Sequence[str]) -> int: ...

@final
class Module:
    name: Final[str]
    version: Final[str | None]
    target: Final[str | None]
    target_options: Final[list[str]]
    address_size: Final[int | None]
    functions: Final[list[Function]]
    def function(self, name: str) -> Function: ...
    def kernels(self, *, arch: str | None = None) -> list[Kernel]: ...
    def undefined_names(self) -> list[str]: ...
    def declare(self, text: _Text) -> None: ...
    def retarget(
        self,
        *,
        version: str | None = None,
        target: str | None = None,
        cuda: str | None = None,
        drop_debug: bool = False,
        allow_changed_results: bool = False,
    ) -> None: ...
    def strip(self, *, debug: bool = False, unused: bool = False) -> None: ...
    def extract(self, name: str, /, *names: str) -> Module: ...
    def rename(self, old: str, new: str, *, function: str | None = None) -> None: ...
    def rename_all(self, names: Mapping[str, str], *, function: str | None = None) -> None: ...
    def format(self, *, strip_comments: bool = False, renumber: bool = False) -> str: ...
    def __bytes__(self) -> bytes: ...

@final
class Function:
    name: Final[str]
    is_kernel: Final[bool]
    linkage: Final[str | None]
    line: Final[int | None]
    instructions: Final[Statements[Instruction]]
    statements: Final[Statements[Statement]]
    def prepend(self, text: _Text) -> None: ...

@final
class Statements(Generic[_Item_co]):
    def __len__(self) -> int: ...
    @overload
    def __getitem__(self, index: int, /) -> _Item_co: ...
    @overload
    def __getitem__(self, index: slice, /) -> list[_Item_co]: ...
    def __iter__(self) -> Iterator[_Item_co]: ...
    def __reversed__(self) -> Iterator[_Item_co]: ...
    @classmethod
    def __class_getitem__(cls, item: Any, /) -> GenericAlias: ...

@disjoint_base
class Statement:
    function: Final[Function]
    kind: Final[Literal["instruction", "label", "declaration", "block", "directive"]]
    label: Final[str | None]
    line: Final[int | None]
    column: Final[int | None]
    is_removed: Final[bool]
    def insert_before(self, text: _Text) -> None: ...
    def insert_after(self, text: _Text) -> None: ...
    def replace(self, text: _Text) -> None: ...
    def remove(self) -> None: ...

@final
class Instruction(Statement):
    opcode: Final[str]
    modifiers: Final[list[str]]
    mnemonic: Final[str]
    guard: Final[str | None]
    operands: Final[list[Operand]]
    reads: Final[list[str]]
    writes: Final[list[str]]
    effects: Final[frozenset[str]]
    accesses: Final[list[Access]]

@final
class Operand:
    kind: Final[str]
    field: Final[str | None]
    role: Final[Literal["in", "out", "inout"]]
    type: Final[str | None]
    value: Final[int | float | None]
    names: Final[list[str]]
    base: Final[str | None]
    offset: Final[int | None]
    parts: Final[list[Operand]]
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class Access:
    kind: Final[Literal["read", "write", "update", "hint"]]
    space: Final[str]
    address: Final[Operand]
    size: Final[int | None]
    size_operand: Final[Operand | None]
    limit: Final[Operand | None]
    value: Final[Operand | None]
    align: Final[int | None]
    ordering: Final[str]
    scope: Final[str | None]
    asynchronous: Final[bool]

@final
class Diagnostic:
    file: Final[str]
    line: Final[int]
    column: Final[int]
    severity: Final[Literal["error", "warning"]]
    code: Final[str]
    message: Final[str]
    help: Final[str | None]
    related: Final[Related | None]

@final
class Related:
    line: Final[int]
    column: Final[int]
    message: Final[str]

@final
class Requirements:
    version: Final[str | None]
    documented_version: Final[str | None]
    cuda: Final[str | None]
    targets: Final[list[str]]
    versions: Final[dict[str, str]]
    needs: Final[list[Need]]

@final
class Need:
    what: Final[str]
    line: Final[int]
    version: Final[str | None]
    highest_version: Final[str | None]
    targets: Final[list[str]]

@final
class Kernel:
    name: Final[str]
    demangled: Final[str | None]
    params: Final[list[Param]]
    param_bytes: Final[int]
    launch_bounds: Final[dict[str, list[int]]]
    shared: Final[list[SharedVariable]]
    shared_bytes: Final[int]
    dynamic_shared: Final[bool]

@final
class Param:
    name: Final[str]
    type: Final[str]
    offset: Final[int]
    size: Final[int]
    align: Final[int]
    ptr: Final[Pointer | None]

@final
class Pointer:
    space: Final[str | None]
    align: Final[int | None]

@final
class SharedVariable:
    name: Final[str]
    size: Final[int | None]
    align: Final[int]

@final
class PackedModule:
    number: Final[int]
    arch: Final[str | None]
    version: Final[str | None]
    member: Final[str | None]
    identifier: Final[str | None]
    ptxas_options: Final[str | None]
    def __bytes__(self) -> bytes: ...
