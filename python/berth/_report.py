"""Explaining a plan, and comparing two."""

import json
from abc import ABC, abstractmethod
from codecs import BOM_UTF8
from typing import Any, Literal, Unpack

from ._binding import create, enumerator, framed, written
from ._module import Source, Text, parse, parse_text, read_text
from ._native import ffi, lib
from ._options import PlanOptions, plan_struct
from ._plan import Plan, plan

Grouping = Literal["line", "operation", "value"]


def _report_options(format: str, by: Grouping = "line", rows: int = 0) -> Any:
    chosen = enumerator("BERTH_REPORT_", "format", format), enumerator("BERTH_GROUP_BY_", "by", by)
    return ffi.new(
        "berth_report_options *", {"format": chosen[0], "grouping": chosen[1], "rows": rows}
    )


class _Report(ABC):
    @abstractmethod
    def _write(self, options: Any) -> str: ...

    def text(self, by: Grouping = "line", rows: int = 0) -> str:
        """With at most `rows` in each list: 0 fits a screen, and -1 shows all."""
        return self._write(_report_options("text", by, rows))

    def data(self) -> Any:
        """The JSON report, parsed. It has every row and every grouping."""
        return json.loads(self._write(_report_options("json")))

    def __repr__(self) -> str:
        return self.text()


class Explanation(_Report):
    """What is live at a plan's peak, why, and what would help."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle
        borrowed = lib.berth_explanation_plan(handle)
        self.plan = Plan(ffi.gc(borrowed, lambda _plan, _owner=handle: None))
        self.useless_donations: int = lib.berth_explanation_useless_donations(handle)

    def _write(self, options: Any) -> str:
        return written(lib.berth_explanation_write, self._handle, options)

    def value(self, name: str) -> str:
        """One value's life, who shares its bytes, and why it did or did not reuse each operand."""
        return written(lib.berth_plan_explain_value, self.plan._handle, name.encode(), ffi.NULL)

    def html(self) -> str:
        return self._write(_report_options("html"))

    def _repr_html_(self) -> str:
        return framed(self.html())


def explain(
    module: Source, *, what_ifs: bool = True, **options: Unpack[PlanOptions]
) -> Explanation:
    """Plans a module and explains its peak. The what-ifs plan it again to see what would help."""
    struct = ffi.new(
        "berth_explain_options *", {"plan": plan_struct(options)[0], "skip_what_ifs": not what_ifs}
    )
    parsed = parse(module)
    function, search = lib.berth_explain_module, struct.plan.search
    return Explanation(
        create("explanation", function, parsed._handle, struct, source=parsed.name, search=search)
    )


class Diff(_Report):
    """The totals of two plans, and the source lines that grew or shrank."""

    def __init__(self, before: Any, after: Any) -> None:
        self._profiles = before, after
        self.before_bytes: int = lib.berth_profile_total_bytes(before)
        self.after_bytes: int = lib.berth_profile_total_bytes(after)

    def _write(self, options: Any) -> str:
        return written(lib.berth_diff_write, *self._profiles, options)


def _profile(side: Source | Plan, options: PlanOptions) -> Any:
    if isinstance(side, Text):
        name, text = read_text(side)
        if text.removeprefix(BOM_UTF8).lstrip().startswith(b"{"):
            return create("profile", lib.berth_profile_read, text, len(text), ffi.NULL, source=name)
        side = parse_text(name, text)
    planned = side if isinstance(side, Plan) else plan(side, **options)
    return create("profile", lib.berth_profile_of_plan, planned._handle)


def diff(before: Source | Plan, after: Source | Plan, **options: Unpack[PlanOptions]) -> Diff:
    """Compares two plans. Each is a Plan, its JSON, or a module to plan with the options."""
    return Diff(_profile(before, options), _profile(after, options))
