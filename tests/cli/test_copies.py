"""Modules that are unsafe as written get the fewest copies that cure them, or a refusal."""

import pytest
from plans import Plan, module, refusal

START = "p = f32[8] parameter(0)\nu = f32[2] parameter(1)\ni = s32[] parameter(2)\n"
UPDATE = "d = f32[8] dynamic-update-slice({}, u, i)\n"
DONATE = ", input_output_alias={ {}: (0, {}, may-alias) }"


def loop(count, body, init):
    """A loop over `count` vectors x0, x1, ... whose body ends with the next state's operands."""
    state = f"({', '.join(['f32[8]'] * count)})"
    reads = "".join(f"x{k} = f32[8] get-tuple-element(s), index={k}\n" for k in range(count))
    *lines, results = body.split("\n")
    lines = "\n".join(lines)
    callees = f"""body {{ s = {state} parameter(0)\n{reads}{lines}
      ROOT r = {state} tuple({results}) }}
      cond {{ c = {state} parameter(0)  ROOT go = pred[] constant(true) }}"""
    entry = "".join(f"a{k} = f32[8] iota(), iota_dimension=0\n" for k in range(count))
    entry += f"t = {state} tuple({init})\nw = {state} while(t), condition=cond, body=body\n"
    return entry, callees


def reasons(text):
    plan = Plan(text)
    plan.check(0)
    assert Plan(plan.hlo).copies == []
    return [copy["reason"] for copy in plan.copies]


def test_a_reader_after_an_update():
    entry = START + "a = f32[8] negate(p)\n" + UPDATE.format("a") + "late = f32[8] add(a, d)"
    assert reasons(module(entry)) == ["'d' would overwrite 'a', which 'late' reads later"]
    assert "Inserted 1 copy:" in Plan(module(entry)).text


def test_an_update_of_an_argument_needs_a_copy_unless_it_is_donated():
    (reason,) = reasons(module(START + UPDATE.format("p")))
    assert "an argument that is not donated" in reason
    assert reasons(module(START + UPDATE.format("p"), header=DONATE)) == []


def test_a_donated_argument_that_is_not_read_in_order():
    (reason,) = reasons(module(START + "r = f32[8] reverse(p), dimensions={0}", header=DONATE))
    assert "element by element" in reason


def test_a_donated_argument_that_is_also_returned():
    entry = START + "n = f32[8] negate(p)\nt = (f32[8], f32[8]) tuple(n, p)"
    assert len(reasons(module(entry, header=", input_output_alias={ {0}: (0, {}) }"))) == 2


def test_outputs_that_are_arguments_or_repeated_need_no_copy():
    entry = START + "n = f32[8] negate(p)\nt = (f32[8], f32[8], f32[8]) tuple(n, n, p)"
    assert reasons(module(entry)) == []


@pytest.mark.parametrize(
    ("count", "body", "init", "expected"),
    [
        (2, "x0, x1", "a0, a0", 0),
        (2, "n = f32[8] negate(x0)\nn, x1", "a0, a0", 1),
        (2, "x1, x0", "a0, a1", 3),
        (4, "x1, x2, x3, x0", "a0, a1, a2, a3", 5),
        (4, "x0, x0, x1, x2", "a0, a1, a2, a3", 3),
        (1, "n = f32[8] reverse(x0), dimensions={0}\nn", "a0", 1),
        (1, "k = f32[8] constant({...})\nk", "a0", 1),
        (2, "n = f32[8] negate(x0)\nm = f32[8] add(x0, x1)\nn, m", "a0, a1", 1),
        (
            2,
            "i = s32[] constant(0)\nd = f32[8] dynamic-update-slice(x0, x1, i)\n"
            "m = f32[8] add(x0, x1)\nd, m",
            "a0, a1",
            1,
        ),
    ],
)
def test_loop_state(count, body, init, expected):
    assert len(reasons(module(*loop(count, body, init)))) == expected


def test_an_initial_value_that_is_read_after_its_loop():
    entry, callees = loop(1, "n = f32[8] negate(x0)\nn", "a0")
    entry += "g = f32[8] get-tuple-element(w), index=0\nlate = f32[8] add(g, a0)"
    assert reasons(module(entry, callees)) == ["'w' would overwrite 'a0', which 'late' reads later"]


@pytest.mark.parametrize(("tail", "expected"), [("", 0), ("late = f32[8] add(a, r)", 1)])
def test_a_branch_that_returns_its_operand(tail, expected):
    branches = """same { ROOT x = f32[8] parameter(0) }
      other { y = f32[8] parameter(0)  ROOT n = f32[8] negate(y) }"""
    entry = """c = pred[] parameter(0)
      a = f32[8] iota(), iota_dimension=0
      r = f32[8] conditional(c, a, a), true_computation=same, false_computation=other\n"""
    assert len(reasons(module(entry + tail, branches))) == expected


def test_an_update_while_an_async_copy_reads_it():
    entry = START + "a = f32[8] negate(p)\ns = (f32[8], f32[8], u32[]) copy-start(a)\n"
    entry += UPDATE.format("a") + "e = f32[8] copy-done(s)\nout = f32[8] add(d, e)"
    assert reasons(module(entry)) == ["'d' would overwrite 'a', which 'e' reads later"]


@pytest.mark.parametrize(
    "start",
    ["dynamic-update-slice-start(a, u, i)", "async-start(a, u, i), calls=w"],
)
def test_async_work_may_update_its_operand(start):
    wrapped = "w {\n" + START + UPDATE.format("p") + "}"
    entry = f"""{START}a = f32[8] negate(p)
      s = ((f32[8], f32[2], s32[]), f32[8], s32[]) {start}
      e = f32[8] {start.split("-start")[0]}-done(s)"""
    plan = Plan(module(entry, wrapped))
    assert plan.copies == [] and plan.place("a") == plan.place("e")


def updating(body, operands="a, i, j"):
    fused = f"""f {{ x = f32[8,8] parameter(0)  k = s32[] parameter(1)  l = s32[] parameter(2)
      {body}
      ROOT d = f32[8,8] dynamic-update-slice(x, v, k, l) }}"""
    entry = f"""i = s32[] parameter(0)  j = s32[] parameter(1)
      a = f32[8,8] iota(), iota_dimension=0
      r = f32[8,8] fusion({operands}), kind=kLoop, calls=f"""
    return module(entry, fused)


SLICE = "s = f32[4,4] dynamic-slice(x, {}), dynamic_slice_sizes={{4,4}}\n"


def test_a_fusion_may_slice_and_update_at_the_same_indices():
    plan = Plan(updating(SLICE.format("k, l") + "v = f32[4,4] negate(s)"))
    assert plan.copies == [] and plan.place("r") == plan.place("a")


def test_hole_2_slices_that_agree_only_in_the_first_index_are_refused():
    body = SLICE.format("k, k") + "v = f32[4,4] negate(s)"
    assert "shifted slice" in refusal(updating(body))
    assert Plan(updating(body, "a, i, i")).copies == []


@pytest.mark.parametrize("move", ["reverse(s), dimensions={1}", "transpose(s), dimensions={1,0}"])
def test_hole_3_a_slice_that_is_moved_on_its_way_back_is_refused(move):
    assert "reversed or transposed" in refusal(
        updating(SLICE.format("k, l") + f"v = f32[4,4] {move}")
    )


def test_hole_5_an_updated_operand_that_is_passed_again_is_copied():
    body = "y = f32[8,8] parameter(3)\nv = f32[8,8] transpose(y), dimensions={1,0}"
    (reason,) = reasons(updating(body, "a, i, j, a"))
    assert "another operand" in reason


def test_sharing_that_no_copy_cures_is_refused():
    entry = START + 'c = (f32[8], f32[8]) custom-call(p), custom_call_target="f", '
    entry += "output_to_operand_aliasing={{0}: (0, {}), {1}: (0, {})}"
    assert "no copy cures it" in refusal(module(entry))


def test_unread_results_of_a_conditional_stay_apart():
    """One branch gives both results one value, and the other gives them two."""
    callees = """same { p = f32[8] parameter(0)
      a = f32[8] negate(p)
      c = f32[8] copy(a)
      ROOT t = (f32[8], f32[8]) tuple(c, c) }
    apart { q = f32[8] parameter(0)
      ROOT two = (f32[8], f32[8]) custom-call(q) }"""
    entry = """x = f32[8] parameter(0)
      i = s32[] parameter(1)
      unread = (f32[8], f32[8]) conditional(i, x, x, x), branch_computations={same, same, apart}
      r = f32[8] abs(x)"""
    plan = Plan(module(entry, callees))
    assert plan.place("unread", 0) != plan.place("unread", 1)
