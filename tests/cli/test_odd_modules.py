"""Modules that no compiler writes, which are planned or refused all the same."""

from plans import Plan, module, refusal

V = "f32[32]"
ALIAS = "output_to_operand_aliasing="


def test_a_copy_that_must_be_on_its_source():
    plan = Plan(module(f"x = {V} iota()  y = {V} copy(x), {ALIAS}{{{{}}: (0, {{}})}}"))
    assert plan.place("x") == plan.place("y")


def test_a_tuple_cannot_alias():
    entry = f"x = {V} iota()  y = {V} iota()  t = ({V}, {V}) tuple(x, y), "
    assert "cannot alias" in refusal(module(entry + ALIAS + "{{0}: (1, {})}"))
