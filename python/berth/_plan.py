"""Planning a module, and checking a plan."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Unpack

from ._binding import Error, call, create, decode, enumerator, framed, name_of, written
from ._module import Source, Text, parse, read_text
from ._native import ffi, lib
from ._options import PlanOptions, Target, plan_struct

AllocationKind = Literal["parameter", "output", "constant", "thread_local", "temp"]


class Allocation(NamedTuple):
    kind: AllocationKind
    size: int
    memory_space: int
    live_out: bool


class Place(NamedTuple):
    allocation: int
    offset: int
    size: int


@dataclass(frozen=True, eq=False)
class Step:
    """An instruction of the planned module."""

    name: str
    opcode: str
    places: tuple[Place, ...]
    """One for each tuple and array of its result, in pre-order."""
    operands: tuple[str, ...]
    original: str | None
    """The instruction that it computes again, if it is a recomputation."""


class Plan:
    """A verified plan. Printing it gives the summary, and a notebook shows the visual report."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle
        summary = lib.berth_plan_summary(handle)
        self._summary = summary
        self.total_bytes: int = summary.total_bytes
        self.working_bytes: int = summary.working_bytes
        self.lower_bound_bytes: int = summary.lower_bound_bytes
        self.fits: bool = summary.fits
        self.copy_count: int = summary.copy_count
        self.clone_count: int = summary.clone_count
        self.modelled_seconds: float = summary.modelled_seconds
        self.baseline_seconds: float = summary.baseline_seconds

    @cached_property
    def allocations(self) -> tuple[Allocation, ...]:
        def read(index: int) -> Allocation:
            at = lib.berth_plan_allocation(self._handle, index)
            kind = name_of("berth_allocation_kind", "BERTH_ALLOCATION_", at.kind)
            return Allocation(kind, at.size, at.memory_space, at.live_out)

        return tuple(map(read, range(self._summary.allocation_count)))

    @cached_property
    def schedule(self) -> dict[str, tuple[Step, ...]]:
        """The steps of each computation, in order. The entry comes first."""
        return {
            name: self._steps[at.first_step : at.first_step + at.step_count]
            for name, at in self._regions()
        }

    @cached_property
    def roots(self) -> dict[str, Step]:
        """The step that gives each computation's result."""
        return {name: self._steps[at.root] for name, at in self._regions()}

    def _regions(self) -> Iterator[tuple[str, Any]]:
        for index in range(self._summary.region_count):
            at = lib.berth_plan_region(self._handle, index)
            yield decode(at.name, at.name_size), at

    @cached_property
    def _steps(self) -> tuple[Step, ...]:
        """An operand comes before its users, so its name is decoded only once."""
        plan, names, steps = self._handle, [], []
        for index in range(self._summary.step_count):
            at = lib.berth_plan_step(plan, index)
            names.append(decode(at.name, at.name_size))
            places = [lib.berth_plan_place(plan, index, k) for k in range(at.place_count)]
            operands = [lib.berth_plan_operand(plan, index, k) for k in range(at.operand_count)]
            steps.append(
                Step(
                    names[index],
                    sys.intern(decode(at.opcode, at.opcode_size)),
                    tuple([Place(place.allocation, place.offset, place.size) for place in places]),
                    tuple([names[operand] for operand in operands]),
                    decode(at.original, at.original_size) if at.original else None,
                )
            )
        return tuple(steps)

    def text(self, format: str = "summary") -> str:
        """One output of `berth plan`: "summary", "json", "hlo", "buffer-info" and so on."""
        chosen = enumerator("BERTH_FORMAT_", "format", format)
        return written(lib.berth_plan_write, self._handle, chosen)

    def html(self) -> str:
        """The visual report, as one page that needs no other file."""
        return written(lib.berth_plan_write_html, self._handle)

    def _repr_html_(self) -> str:
        return framed(self.html())

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<berth.Plan: {self.working_bytes} working bytes, {self.total_bytes} in all>"


def plan(module: Source, **options: Unpack[PlanOptions]) -> Plan:
    """Plans a module. With `memory_limit`, the plan is returned even if it does not fit."""
    struct = plan_struct(options)
    parsed = parse(module)
    return Plan(
        create(
            "plan",
            lib.berth_plan_module,
            parsed._handle,
            struct,
            source=parsed.name,
            search=struct.search,
        )
    )


class Checked(NamedTuple):
    total_bytes: int
    working_bytes: int


def check(module: Source, plan: Text, *, target: Target = "default", alignment: int = 0) -> Checked:
    """Verifies berth's JSON or XLA's buffer assignment. Raises InvalidPlanError if it is wrong."""
    parsed = parse(module)
    name, text = read_text(plan)
    given = plan_struct({"target": target, "alignment": alignment})
    options = ffi.new("berth_check_options *", {"target": given.target, "alignment": alignment})
    result = ffi.new("berth_check_result *")
    try:
        call(lib.berth_check_plan, parsed._handle, text, len(text), options, result)
    except Error as error:
        error.source = name if result.error_in_plan else parsed.name
        raise
    return Checked(result.total_bytes, result.working_bytes)
