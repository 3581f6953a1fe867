"""Modules that no compiler writes, which are planned or refused all the same."""

import pytest
from plans import Plan, module, refusal

V = "f32[32]"
ALIAS = "output_to_operand_aliasing="


def test_a_copy_that_must_be_on_its_source():
    plan = Plan(module(f"x = {V} iota()  y = {V} copy(x), {ALIAS}{{{{}}: (0, {{}})}}"))
    assert plan.place("x") == plan.place("y")


@pytest.mark.parametrize("opcode", ["tuple(y, x)", "all-gather-start(x)", "send(x)"])
def test_what_is_only_passed_on_cannot_be_aliased(opcode):
    entry = f"x = {V} iota()  y = {V} iota()  t = ({V}, {V}) {opcode}, "
    assert "cannot alias" in refusal(module(entry + ALIAS + "{{0}: (0, {})}"))


def test_an_attribute_has_no_sigil():
    assert "expected an attribute" in refusal(module(f"x = {V} iota(), %iota_dimension=0"))


@pytest.mark.parametrize("heap", ["global-temporal", "lazy-best-fit"])
@pytest.mark.parametrize("length", [0, 16])
def test_an_update_in_place_that_is_larger_than_its_operand(length, heap):
    entry = f"""x = f32[{length}] iota()  k = s32[] constant(1)
      y = f32[<=16] set-dimension-size(x, k), dimensions={{0}}
      z = f32[64] custom-call()  r = f32[] custom-call(y, z)"""
    plan = Plan(module(entry), f"--heap={heap}")
    assert plan.summary["temp_bytes"] >= 68 + 256


def test_an_empty_value_does_not_bridge_two_memory_spaces():
    callees = """c { p = f32[6] parameter(0)  go = pred[] constant(true) }
      b { p = f32[6] parameter(0)  n = f32[4]{0:S(1)} negate(p) }"""
    entry = "x = f32[6] parameter(0)  w = f32[0]{0:S(1)} while(x), condition=c, body=b"
    assert "must share its bytes" in refusal(module(entry, callees))


@pytest.mark.parametrize("limit", ["--copy-limit=1", "--copy-test=ordering"])
def test_a_copy_that_is_never_done_leaves_no_room_for_others(limit):
    entry = f"""x = {V} parameter(0)  w = f32[64,64] parameter(1)
      s = ({V}{{0:S(1)}}, {V}, u32[]) copy-start(x)
      a = {V} exponential(x)  b = {V} tanh(a)  c = {V} dot(b, w)  d = {V} dot(c, w)"""
    options = ("--fast-memory=32KiB", "--flops=1e9")
    assert Plan(module(entry), *options).json["fast_memory"]["copies"]
    assert not Plan(module(entry), *options, limit).json["fast_memory"]["copies"]


def test_only_a_copy_done_ends_a_copy():
    entry = f"x = {V} iota()  s = ({V}, {V}, u32[]) copy-start(x)  d = {V} async-done(s)"
    assert "needs a copy-done" in refusal(module(entry))


def test_a_sort_is_not_written_over_a_prefetch_that_has_other_users():
    v = "f32[2,3]"
    entry = f"""p = {v} parameter(0)  q = {v} parameter(1)
      s = (({v}), {v}, s32[]) negate-start(q)  n = {v} negate-done(s)
      a = multiply(p, q)  d = {v} domain(q)  o = {v} sort(d)  b = multiply(p, n)
      c = ({v}, u32[]) copy-start(b)  e = {v} copy-done(c)  r = multiply(a, n)"""
    plan = Plan(module(entry), "--fast-memory=128", "--alignment=8", "--copy-limit=2")
    plan.check(0)


def test_the_table_of_a_tuple_that_is_updated_asynchronously_lasts_until_the_done():
    pair = "(s32[], f32[40])"
    entry = f"""a = s32[] iota()  b = f32[40] iota()  t = {pair} tuple(a, b)
      s = (({pair}), {pair}, s32[]) negate-start(t), output_to_operand_aliasing={{{{}}: (0, {{}})}}
      u = (({pair}), {pair}, s32[]) negate-update(s)
      other = {pair} custom-call()
      d = {pair} negate-done(u)"""
    plan = Plan(module(entry))
    assert plan.place("t") not in [plan.place("other", *index) for index in ((), (0,), (1,))]


def test_an_empty_loop_state_may_start_from_a_value_that_is_not_empty():
    entry = """x = f64[] iota()
      w = f32[0] while(x), condition={ c = f32[0] parameter(0) go = pred[] constant(true) },
        body={ p = f32[0]{0:S(1)} parameter(0) n = f32[0] copy(p) }"""
    Plan(module(entry)).check(0)
