"""Compiling a lowered function under a plan, or else saying why not."""

import functools
import warnings
from dataclasses import dataclass
from typing import Any, Literal

import jaxlib

from .._binding import Error
from .._options import PlanOptions
from .._plan import Plan, plan
from . import _hook, _layout, _private
from ._declined import Declined
from ._executable import Executable, serialize
from ._rewrite import ALIGNMENT, apply_plan

Route = Literal["executable", "hook"]


class PlanWarning(UserWarning):
    """A function runs without berth's plan for want of certainty, or above its memory limit."""


@dataclass(frozen=True)
class Footprint:
    """Bytes on one device, by XLA's own `memory_analysis()`."""

    arguments: int
    donated: int
    working: int
    """Temporaries, and the outputs that take no donated argument's place."""

    @property
    def total(self) -> int:
        return self.arguments + self.working

    @staticmethod
    def of(compiled: Any) -> Footprint | None:
        stats = compiled.memory_analysis()
        if stats is None:
            return None
        working = stats.temp_size_in_bytes + stats.output_size_in_bytes - stats.alias_size_in_bytes
        return Footprint(stats.argument_size_in_bytes, stats.alias_size_in_bytes, working)


@dataclass(frozen=True)
class Saving:
    """What berth did to one compilation. The footprints are None if XLA reports none."""

    before: Footprint | None
    after: Footprint | None
    route: Route | None = None
    plan: Plan | None = None
    reason: str | None = None
    """Why XLA's ordinary executable was kept, if it was."""

    def __str__(self) -> str:
        if self.reason or not self.before or not self.after:
            return f"XLA's ordinary executable: {self.reason}"
        applied = "order and offsets" if self.route == "executable" else "order"
        return (
            f"{self.before.working:,} -> {self.after.working:,} working bytes "
            f"({self.before.working / max(self.after.working, 1):.2f}x) with berth's {applied}"
        )


class Compiled:
    """A `jax.stages.Compiled` in all but type, with a `saving`."""

    def __init__(self, compiled: Any, saving: Saving) -> None:
        self._compiled = compiled
        self.saving = saving

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._compiled(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_compiled"), name)


def _edit_executable(
    ordinary: Any, compiler: _private.Compiler, options: PlanOptions
) -> tuple[Any, Plan]:
    executable = Executable(serialize(ordinary))
    # One that came from JAX's disk cache is serialized without its machine code.
    if not executable.has_code:
        executable = Executable(serialize(compiler(_private.unique_name())))
    # A value that is recomputed from must outlive its reader, even one compiled to overwrite it.
    module = executable.module(separable=bool(options.get("recompute")))
    aligned: PlanOptions = {**options, "alignment": ALIGNMENT}
    planned = plan(module, **aligned)
    apply_plan(executable, planned)
    return _private.reloaded(ordinary, bytes(executable)), planned


def _improve(ordinary: Any, compiler: _private.Compiler, options: PlanOptions) -> Compiled:
    before = Footprint.of(ordinary)
    if before is None:
        raise Declined("this backend reports no memory analysis to compare with")

    def unchanged(reason: str) -> Compiled:
        return Compiled(ordinary, Saving(before, before, reason=reason))

    if before.total <= (options.get("memory_limit") or 0):
        return unchanged("it fits the memory limit")
    if not ordinary.memory_analysis().temp_size_in_bytes:
        return unchanged("it has no temporaries to save")
    platform = ordinary.runtime_executable().client.platform
    if platform not in ("cpu", "gpu", "tpu"):
        raise Declined(f"berth has no sharing rules for the platform '{platform}'")
    # Beside XLA's own compile time, a longer search for the order alone costs little.
    effort: Literal[1, 2] = 1 if options.get("recompute") else 2
    options = {"schedule": "best", "effort": effort, **options, "target": platform}
    editable = platform == "cpu" and jaxlib.__version__ in _layout.CONFIRMED_JAXLIBS
    route: Route = "executable" if editable else "hook"
    compiled, planned = (_edit_executable if editable else _hook.reorder)(
        ordinary, compiler, options
    )
    after = Footprint.of(compiled)
    if after is None or (after.arguments, after.donated) != (before.arguments, before.donated):
        raise Declined("the arguments or the donations changed under berth's plan")
    if after.total >= before.total:
        return unchanged(f"berth's plan needs {after.working:,} working bytes, which is no less")
    return Compiled(compiled, Saving(before, after, route, planned))


class Lowered:
    """A `jax.stages.Lowered` in all but type, which compiles under berth's plan."""

    def __init__(self, lowered: Any, name: str, options: PlanOptions) -> None:
        self._lowered = lowered
        self._name = name
        self._options = options

    def compile(self, *args: Any, **kwargs: Any) -> Compiled:
        ordinary = self._lowered.compile(*args, **kwargs)
        compiler = functools.partial(
            _private.compile_as, lowered=self._lowered, args=args, kwargs=kwargs
        )
        try:
            compiled = _improve(ordinary, compiler, self._options)
        except Exception as error:  # A later JAX may fail in any way, and `ordinary` still works.
            reason = str(error) if isinstance(error, Declined | Error) else repr(error)
            footprint = Footprint.of(ordinary)
            compiled = Compiled(ordinary, Saving(footprint, footprint, reason=reason))
            warnings.warn(f"{self._name} runs as {compiled.saving}", PlanWarning, stacklevel=2)
        limit, after = self._options.get("memory_limit"), compiled.saving.after
        if limit and after and after.total > limit:
            message = f"{self._name} needs {after.total:,} bytes, above its limit of {limit:,}"
            warnings.warn(message, PlanWarning, stacklevel=2)
        return compiled

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_lowered"), name)
