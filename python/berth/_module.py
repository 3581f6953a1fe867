"""Modules, from text, files and JAX."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ._binding import InputError, create
from ._native import ffi, lib


class JaxStage(Protocol):
    """What `jax.jit(f).lower(...)` or its `.compile()` returns."""

    def as_text(self) -> str | None: ...


Text = str | bytes | Path


class InPlacePair(NamedTuple):
    """An output that compiled code writes over an operand; see `berth_in_place_pair`."""

    computation: str
    instruction: str
    output: int
    operand: int
    input: int
    separable: bool = False


@dataclass(frozen=True)
class Module:
    """A parsed HLO module. `name` is its path or a label, for messages."""

    name: str
    _handle: Any

    def fix_reuse(self, pairs: Iterable[InPlacePair]) -> Module:
        """The module whose plans write outputs over operands only in these pairs."""
        rows = [
            (ffi.new("char[]", computation.encode()), ffi.new("char[]", name.encode()), *rest)
            for computation, name, *rest in pairs
        ]
        fixed = create(
            "module", lib.berth_module_fix_reuse, self._handle, rows, len(rows), source=self.name
        )
        return Module(self.name, fixed)


Source = Text | Module | JaxStage


def read_text(source: Text) -> tuple[str, bytes]:
    """A name for messages, and the contents. Both HLO and JSON have a brace, so a string with
    neither that nor a line break is a path."""
    if isinstance(source, bytes):
        return "<text>", source
    if isinstance(source, str) and ("{" in source or "\n" in source):
        return "<text>", source.encode(errors="surrogateescape")
    return str(source), Path(source).read_bytes()


def _read_stage(stage: JaxStage) -> tuple[str, bytes]:
    if not hasattr(stage, "as_text"):
        raise TypeError(
            "a module is HLO text, a path, or a lowered or compiled JAX function, "
            f"not {type(stage).__name__}"
        )
    # Only the optimized module has the buffers that will exist.
    text = (stage.compile() if hasattr(stage, "compile") else stage).as_text()
    if text is None:
        raise InputError("this JAX backend gives no HLO text for a compiled function")
    return "<jax>", text.encode()


def parse_text(name: str, text: bytes) -> Module:
    buffer = ffi.new("char[]", text)
    handle = create("module", lib.berth_module_parse, buffer, len(text), ffi.NULL, source=name)
    return Module(name, handle)


def parse(source: Source) -> Module:
    """Reads HLO text, a file of it, or a lowered or compiled JAX function."""
    if isinstance(source, Module):
        return source
    return parse_text(*(read_text(source) if isinstance(source, Text) else _read_stage(source)))
