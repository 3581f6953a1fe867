"""Calling the C library: errors, ownership, output and interruption."""

import html
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from ._native import ffi, lib


class Error(Exception):
    """A failure in berth. `line` and `column` count from 1, and are 0 where there is no place."""

    def __init__(
        self, message: str, source: str = "", line: int = 0, column: int = 0, excerpt: str = ""
    ) -> None:
        super().__init__(message, source, line, column, excerpt)
        self.message = message
        self.source = source
        self.line = line
        self.column = column
        self.excerpt = excerpt

    def __str__(self) -> str:
        place = f"{self.source}:{self.line}:{self.column}" if self.line else self.source
        return f"{place}: {self.message}{self.excerpt}" if place else self.message


class InputError(Error, ValueError):
    """The input or the options cannot be used."""


class InvalidPlanError(Error):
    """A check found that a plan or a placement is wrong."""


class CannotFitError(Error):
    """What a module already puts in fast memory is more than there is."""


def decode(text: Any, size: int | None = None) -> str:
    data: bytes = ffi.string(text) if size is None else ffi.unpack(text, size)
    return data.decode(errors="replace")


@cache
def enumerator(prefix: str, option: str, name: str) -> int:
    """The C constant for a name such as "post-order"."""
    names = {
        constant.removeprefix(prefix).lower().replace("_", "-"): constant
        for constant in dir(lib)
        if constant.startswith(prefix)
    }
    if name not in names:
        raise InputError(f"{option} takes one of {', '.join(names)}, not {name!r}")
    return int(getattr(lib, names[name]))


@cache
def name_of(enumeration: str, prefix: str, value: int) -> Any:
    """The name for a C constant, such as "thread_local"."""
    return ffi.string(ffi.cast(enumeration, value)).removeprefix(prefix).lower()


def _failure(status: int, error: Any, source: str) -> Exception:
    message = decode(error.message)
    if status == lib.BERTH_NO_MEMORY:
        return MemoryError(message)
    kinds = {
        lib.BERTH_INVALID_INPUT: InputError,
        lib.BERTH_INVALID_PLAN: InvalidPlanError,
        lib.BERTH_CANNOT_FIT: CannotFitError,
    }
    indent = " " * len(decode(error.excerpt, error.caret))
    excerpt = f"\n  {decode(error.excerpt)}\n  {indent}^" if error.line else ""
    return kinds.get(status, Error)(message, source, error.line, error.column, excerpt)


def call(function: Any, *arguments: Any, source: str = "", search: Any = None) -> None:
    """Calls a function that ends in a `berth_error *`, and raises what it reports.

    Python handles signals only on the main thread and between its own instructions, so the work
    runs on another thread. Ctrl-C cancels `search`, the search options among the arguments.
    """
    error, cancelled = ffi.new("berth_error *"), ffi.new("bool *")
    if search is not None:
        search.cancel, search.context = ffi.addressof(lib, "is_flag_raised"), cancelled

    # The worker holds every buffer, in case a second Ctrl-C stops this thread waiting for it.
    def work(_flag: Any) -> int:
        return int(function(*arguments, error))

    with ThreadPoolExecutor(1, "berth") as pool:
        try:
            status = pool.submit(work, cancelled).result()
        finally:
            lib.raise_flag(cancelled)
    if status != lib.BERTH_OK:
        raise _failure(status, error, source)


def create(kind: str, function: Any, *arguments: Any, source: str = "", search: Any = None) -> Any:
    """Calls a function that makes a `berth_<kind>`, which keeps the arguments alive."""
    destroy = getattr(lib, f"berth_{kind}_destroy")
    made = []

    # Adopted on the worker, so that an interrupted call leaks nothing.
    def make(error: Any) -> Any:
        out = ffi.new(f"berth_{kind} **")
        status = function(*arguments, out, error)
        made.append(ffi.gc(out[0], lambda pointer, _borrowed=arguments: destroy(pointer)))
        return status

    call(make, source=source, search=search)
    return made[0]


def _collect_output(context: Any, data: Any, size: int) -> bool:
    ffi.from_handle(context).extend(ffi.buffer(data, size))
    return True


ffi.def_extern("collect_output")(_collect_output)


def written(function: Callable[..., int], *arguments: Any, source: str = "") -> str:
    """Calls a function that ends in a sink and an error, and returns what it wrote."""
    output = bytearray()

    def write(error: Any) -> int:
        handle = ffi.new_handle(output)
        return function(*arguments, (lib.collect_output, handle), error)

    call(write, source=source)
    return output.decode(errors="surrogateescape")


def framed(page: str) -> str:
    """A page for a notebook. The frame keeps its styles and scripts apart from the notebook's."""
    style = "width: 100%; height: 46rem; border: 0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'
