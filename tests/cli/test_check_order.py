"""What `berth check` demands of an order beyond operands and control edges."""

import pytest
from plans import Plan, module

REDUCE = "all-reduce(p)"
LOG = 'custom-call(p), custom_call_target="log", custom_call_has_side_effect=true'
CALL = "call(p), to_apply=inner"


def swapped(first, second):
    entry = f"""p = f32[4] parameter(0)  a = f32[4] {first}  b = f32[4] {second}
      t = (f32[4], f32[4]) tuple(a, b)"""
    plan = Plan(module(entry, f"inner {{ p = f32[4] parameter(0)  r = f32[4] {REDUCE} }}"))
    plan.check(0)
    plan.json["schedule"]["main"] = ["p", "b", "a", "t"]
    return plan


@pytest.mark.parametrize(
    ("first", "second", "what"),
    [(REDUCE, REDUCE, "collectives"), (LOG, LOG, "side effects"), (REDUCE, CALL, "collectives")],
)
def test_a_scheduled_module_fixes_the_order_of_its_effects(first, second, what):
    plan = swapped(first, second)
    assert f"'b' is scheduled before 'a', but {what} must keep" in plan.check(1)
    plan.hlo = plan.hlo.replace(", is_scheduled=true", "")
    plan.check(0)


@pytest.mark.parametrize("other", ["negate(p)", LOG])
def test_a_collective_may_pass_anything_else(other):
    swapped(REDUCE, other).check(0)
