"""Modules that no compiler writes, which are planned or refused all the same."""

import pytest
from plans import Plan, module, refusal

V = "f32[32]"
ALIAS = "output_to_operand_aliasing="


def test_a_copy_that_must_be_on_its_source():
    plan = Plan(module(f"x = {V} iota()  y = {V} copy(x), {ALIAS}{{{{}}: (0, {{}})}}"))
    assert plan.place("x") == plan.place("y")


def test_a_tuple_cannot_alias():
    entry = f"x = {V} iota()  y = {V} iota()  t = ({V}, {V}) tuple(x, y), "
    assert "cannot alias" in refusal(module(entry + ALIAS + "{{0}: (1, {})}"))


@pytest.mark.parametrize("heap", ["best", "global-spatial", "lazy-best-fit"])
@pytest.mark.parametrize("length", [0, 16])
def test_an_update_in_place_that_is_larger_than_its_operand(length, heap):
    entry = f"""x = f32[{length}] iota()  k = s32[] constant(1)
      y = f32[<=16] set-dimension-size(x, k), dimensions={{0}}
      z = f32[16] custom-call()  r = f32[] custom-call(y, z)"""
    plan = Plan(module(entry), "--effort=0", f"--heap={heap}")
    assert plan.summary["temp_bytes"] >= 68 + 64
