"""The time model and fast memory. Numbered tests are behaviours that XLA's own tests establish."""

import itertools
import json
import random
import re

import pytest
from conftest import berth
from plans import Plan, module

UNIT = ("--flops", "1", "--bandwidth", "1", "--fast-bandwidth", "10")
COUNTING = ("--fast-memory", 128, "--alignment", 8, "--tiering", "greedy", "--picker", "count")
SHAPE = "f32[2,3]{1,0}"
PARAMETERS = f"p0 = {SHAPE} parameter(0)\np1 = {SHAPE} parameter(1)\n"


def negations(source, count, prefix="n"):
    names = [source, *(f"{prefix}{k}" for k in range(count))]
    return "".join(f"{b} = {SHAPE} negate({a})\n" for a, b in itertools.pairwise(names))


def copies(plan, kind=None):
    """Each copy's (start, done) as positions in the entry's order."""
    listed = [c for c in plan.json["fast_memory"]["copies"] if kind in (None, c["kind"])]
    return [(plan.order().index(c["start"]), plan.order().index(c["done"])) for c in listed]


def test_39_intermediate_values_need_no_copy():
    entry = PARAMETERS + f"s = {SHAPE} add(p0, p1)\nd = {SHAPE} subtract(p0, p1)\n"
    plan = Plan(module(entry + f"m = {SHAPE} multiply(s, d)"), *COUNTING)
    assert [plan.is_fast(name) for name in ("p0", "p1", "s", "d", "m")] == [0, 0, 1, 1, 0]
    assert plan.place("s") != plan.place("d")
    assert "%s = f32[2,3]{1,0:S(1)} add(" in plan.hlo


def test_39_a_late_operand_is_prefetched():
    plan = Plan(module(PARAMETERS + negations("p0", 7) + f"r = {SHAPE} add(n6, p1)"), *COUNTING)
    assert all(plan.is_fast(f"n{k}") for k in range(7))
    assert copies(plan) == copies(plan, "prefetch") == [(2, 10)]
    assert re.search(
        r"= \(f32\[2,3\]\{1,0:S\(1\)\}, f32\[2,3\]\{1,0\}, u32\[\]\) copy-start\(%p1\)", plan.hlo
    )


def crowded():
    entry = PARAMETERS + f"t = {SHAPE} tanh(p0)\na = {SHAPE} add(p0, t)\n"
    entry += "".join(
        f"w{k} = {SHAPE} multiply({'a' if k < 3 else f'w{k - 3}'}, p1)\n" for k in range(14)
    )
    return module(entry + f"r = {SHAPE} clamp(w13, w12, t)")


def test_39_a_value_is_evicted_and_fetched_back():
    plan = Plan(crowded(), *COUNTING)
    by_source = {c["source"]: c for c in plan.json["fast_memory"]["copies"]}
    assert plan.is_fast("t") and by_source["t"]["kind"] == "eviction"
    assert by_source[by_source["t"]["done"]]["kind"] == "prefetch"


@pytest.mark.parametrize("tiering", ["greedy", "search"])
@pytest.mark.parametrize("limit", [0, 1, 2])
def test_39_the_limit_on_copies_in_flight(limit, tiering):
    plan = Plan(crowded(), *COUNTING, "--copy-limit", limit, "--tiering", tiering)
    for kind in ("prefetch", "eviction"):
        flights = copies(plan, kind)
        assert all(sum(a <= start < b for a, b in flights) <= limit for start, _ in flights)
    assert bool(copies(plan)) == bool(limit)


@pytest.mark.parametrize(("columns", "expected"), [(2, ["w"]), (8, [])])
def test_39_cross_program_prefetch(columns, expected):
    entry = f"""x = f32[8,8] parameter(0)
      w = f32[8,{columns}] parameter(1)
      d = f32[8,{columns}] dot(x, w), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}"""
    plan = Plan(module(entry), *COUNTING, "--cross-program-prefetch")
    assert re.findall(r"copy-start\(%(\w+)\), cross_program_prefetch_index=0", plan.hlo) == expected


def test_only_the_pending_check_keeps_one_buffers_prefetches_in_order():
    """A call that returns `p1` lies between its two reads, so each needs a prefetch. Both would
    start at once, which no test against committed copies forbids."""
    callee = f"same {{ ROOT x = {SHAPE} parameter(0) }}"
    entry = PARAMETERS + negations("p0", 3) + f"first = {SHAPE} add(n2, p1)\n"
    entry += f"c = {SHAPE} call(p1), to_apply=same\n" + negations("first", 2, "m")
    entry += f"second = {SHAPE} add(m1, p1)"

    def of_p1(test):
        plan = Plan(module(entry, callee), *COUNTING, "--fast-memory", 512, "--copy-test", test)
        spans = zip(plan.json["fast_memory"]["copies"], copies(plan), strict=True)
        return [span for copy, span in spans if copy["source"] == "p1"]

    first, second = of_p1("bandwidth")
    assert second[0] < first[1]
    first, second = of_p1("ordering")
    assert first[1] < second[0]


def counter(name, trips, inner=""):
    return (
        f"""{name}_body {{ {name}_s = (s32[]) parameter(0)
      {name}_i = s32[] get-tuple-element({name}_s), index=0
      {name}_one = s32[] constant(1)
      {inner}
      {name}_next = s32[] add({name}_i, {name}_one)
      ROOT {name}_r = (s32[]) tuple({name}_next) }}
    {name}_cond {{ {name}_c = (s32[]) parameter(0)
      {name}_j = s32[] get-tuple-element({name}_c), index=0
      ROOT {name}_go = pred[] compare({name}_j, {name}_j), direction=LT }}
    """,
        f"""{name}_zero = s32[] iota()
      {name}_t = (s32[]) tuple({name}_zero)
      {name} = (s32[]) while({name}_t), condition={name}_cond, body={name}_body,
        backend_config={{"known_trip_count":{{"n":"{trips}"}}}}
      """,
    )


def test_40_loops_count_their_trips():
    """Beside XLA's figures, each loop here writes its counter's 4 bytes before it starts."""
    callees, loop = counter("inner", 42)
    assert Plan(module(loop, callees), *UNIT).summary["modelled_seconds"] == 1226 + 4
    more, outer = counter("outer", 27, loop)
    summary = Plan(module(outer, callees + more), *UNIT).summary
    assert summary["modelled_seconds"] == summary["baseline_seconds"] == 33893 + 4 + 27 * 4


PREFETCH = "ps = (f32[{0}]{{0:S(1)}}, f32[{0}], u32[]) copy-start(p)\n"


def test_40_a_memory_bound_step_hides_no_copying():
    entry = "p = f32[8] parameter(0)\nq = f32[2] parameter(1)\n" + PREFETCH.format(8)
    entry += "ROOT n = f32[2] negate(q)\npd = f32[8]{0:S(1)} copy-done(ps)"
    assert Plan(module(entry), *UNIT).summary["modelled_seconds"] == 48


def test_40_the_two_queues_share_the_bandwidth(tmp_path):
    entry = "p = f32[128] parameter(0)\nq = f32[32]{0:S(1)} parameter(1)\n" + PREFETCH.format(128)
    entry += """es = (f32[32], f32[32]{0:S(1)}, u32[]) copy-start(q)
      ed = f32[32] copy-done(es)
      pd = f32[128]{0:S(1)} copy-done(ps)"""
    Plan(module(entry), *UNIT, "--trace", tmp_path / "t.json")
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    slices = {
        e["name"]: (e["tid"], e["ts"] / 1e6, e["dur"] / 1e6) for e in events if e["ph"] == "X"
    }
    assert slices == {"ed": (2, 0, 256), "pd": (2, 256, 384), "ps": (3, 0, 640), "es": (4, 0, 256)}
    assert {e["name"] for e in events if e["ph"] == "C"} == {
        "slow memory occupancy",
        "fast memory occupancy",
    }


def test_a_slice_costs_its_own_bytes():
    fused = """f { x = f32[1000] parameter(0)
      ROOT s = f32[10] slice(x), slice={[0:10]} }"""
    entry = "p = f32[1000] parameter(0)\nr = f32[10] fusion(p), kind=kLoop, calls=f"
    assert Plan(module(entry, fused), *UNIT).summary["modelled_seconds"] == 80


def test_the_search_works_in_place_where_greedy_needs_two_chunks():
    text = module(PARAMETERS + negations("p0", 8))
    options = (*UNIT, "--fast-memory", 24, "--tiering")
    search, greedy = (Plan(text, *options, way) for way in ("search", "greedy"))
    assert all(search.is_fast(f"n{k}") for k in range(7))
    assert search.summary["modelled_seconds"] < greedy.summary["modelled_seconds"] / 2


def test_loop_state_and_weights_go_to_fast_memory():
    callees = f"""body {{ s = ({SHAPE}, {SHAPE}) parameter(0)
      x = {SHAPE} get-tuple-element(s), index=0
      w = {SHAPE} get-tuple-element(s), index=1
      y = {SHAPE} add(x, w)
      ROOT r = ({SHAPE}, {SHAPE}) tuple(y, w) }}
    cond {{ c = ({SHAPE}, {SHAPE}) parameter(0)  ROOT go = pred[] constant(true) }}"""
    entry = f"""{PARAMETERS}a = {SHAPE} negate(p0)
      t = ({SHAPE}, {SHAPE}) tuple(a, p1)
      loop = ({SHAPE}, {SHAPE}) while(t), condition=cond, body=body
      out = {SHAPE} get-tuple-element(loop), index=0"""
    plan = Plan(module(entry, callees), *UNIT, "--fast-memory", 128)
    assert plan.is_fast("y") and plan.is_fast("w") and not plan.is_fast("p1")
    assert [a["memory_space"] for a in plan.json["allocations"] if a["kind"] == "output"] == [0]


def waiting_loop():
    """The state is read as a trip begins and as it ends, with a long wait between."""
    callees = f"""body {{ s = ({SHAPE}, {SHAPE}) parameter(0)
      x = {SHAPE} get-tuple-element(s), index=0
      w = {SHAPE} get-tuple-element(s), index=1
      y = {SHAPE} add(x, w)
      z = {SHAPE} multiply(y, y)
      {negations("z", 14)}
      log = () custom-call(n13, x), custom_call_has_side_effect=true
      ROOT r = ({SHAPE}, {SHAPE}) tuple(u, w) }}
    cond {{ c = ({SHAPE}, {SHAPE}) parameter(0)  ROOT go = pred[] constant(true) }}"""
    entry = f"""{PARAMETERS}a = {SHAPE} negate(p0)
      t = ({SHAPE}, {SHAPE}) tuple(a, p1)
      loop = ({SHAPE}, {SHAPE}) while(t), condition=cond, body=body
      last = {SHAPE} get-tuple-element(loop), index=0
      out = {SHAPE} abs(last)"""
    return callees, entry


def flights_of(plan, source):
    """The eviction of `source`, and the prefetches of what that made."""
    listed = plan.json["fast_memory"]["copies"]
    (eviction,) = (c for c in listed if c["source"] == source and c["kind"] == "eviction")
    return eviction, [c for c in listed if c["source"] == eviction["done"]]


def test_greedy_evicts_loop_state_in_the_body_and_fetches_it_back_to_its_place():
    callees, entry = waiting_loop()
    update = f"i = s32[] constant(0)\nu = {SHAPE} dynamic-update-slice(x, n13, i, i)\nROOT r"
    plan = Plan(module(entry, callees.replace("ROOT r", update)), *COUNTING)
    _, fetches = flights_of(plan, "x")
    assert plan.is_fast("x") and plan.place("x") == plan.place("u") == plan.place("last")
    assert plan.place("x") in [plan.place(fetch["done"]) for fetch in fetches]


def test_greedy_brings_the_next_state_back_before_the_root():
    callees, entry = waiting_loop()
    callees = callees.replace("tuple(u, w)", "tuple(z, w)").replace("(n13, x)", "(n13)")
    plan = Plan(module(entry, callees), *COUNTING)
    _, (fetch,) = flights_of(plan, "z")
    assert plan.is_fast("x") and plan.place(fetch["done"]) == plan.place("x")
    assert f"tuple(%{fetch['done']}, " in plan.hlo


def test_greedy_retries_an_eviction_that_lacks_bandwidth_with_a_later_end():
    """Both copies take 64 and start together, so the second cannot be through in 1.5 times 64."""
    entry = """p = f32[2] parameter(0)
      both = (f32[16], f32[16]) custom-call(p)
      a = f32[16] get-tuple-element(both), index=0
      b = f32[16] get-tuple-element(both), index=1
      n0 = f32[2] slice(a), slice={[0:2]}
      n1 = f32[2] slice(b), slice={[0:2]}
      """
    entry += "".join(f"n{k + 1} = f32[2] negate(n{k})\n" for k in range(1, 40))
    options = ("--fast-memory", 256, "--tiering", "greedy", "--overlap", "0.8,1.5,1.5")
    plan = Plan(module(entry + "r = f32[2] custom-call(a, b, n40)"), *UNIT, *options)
    steps = [
        sum(name.startswith("n") for name in plan.order()[start:done])
        for start, done in copies(plan, "eviction")
    ]
    assert sorted(steps) == [96 / 16, 3 * 96 / 16]


def test_an_evicted_scalar_has_no_empty_layout():
    entry = "p = f32[] parameter(0)\nt = f32[] tanh(p)\nn0 = f32[] abs(t)\n"
    entry += "".join(f"n{k + 1} = f32[] negate(n{k})\n" for k in range(14))
    plan = Plan(module(entry + "r = f32[] add(n14, t)"), *COUNTING)
    assert "(f32[], f32[]{:S(1)}, u32[]) copy-start(%t)" in plan.hlo


def test_a_view_of_part_of_a_value_is_not_what_gets_copied():
    entry = f"""p = (f32[16]) parameter(0)
      q = {SHAPE} parameter(1)
      head = f32[4] get-tuple-element(p), index=0
      whole = f32[16] get-tuple-element(p), index=0
      {negations("q", 6)}
      r = f32[16] custom-call(whole, n5)"""
    plan = Plan(module(entry), *COUNTING)
    assert [copy["source"] for copy in plan.json["fast_memory"]["copies"]] == ["q", "whole"]


LATE_WEIGHT = """x = f32[8,8] parameter(0)
  a = f32[8,8] negate(x)
  b = f32[8,8] reverse(a)
  w = f32[8,8] parameter(1)
  d = f32[8,8] dot(b, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  e = f32[8,8] reverse(d)
  r = f32[8,8] reverse(e)"""


@pytest.mark.parametrize("tiering", ["greedy", "search"])
@pytest.mark.parametrize("capacity", [256, 512])
def test_a_weight_that_stays_between_runs_is_not_overwritten_before_its_copy(tiering, capacity):
    options = ("--fast-memory", capacity, "--cross-program-prefetch", "--tiering", tiering)
    plan = Plan(module(LATE_WEIGHT), *UNIT, "--flops", "1e9", *options)
    (start,) = re.findall(r"%(\S+) = .*cross_program_prefetch_index", plan.hlo)
    assert plan.place(start, 0) not in (plan.place("a"), plan.place("b"))


@pytest.mark.parametrize("options", [(), ("--effort", 0), ("--fast-memory", 1024)])
@pytest.mark.parametrize("intruder", ["a", "e"])
def test_a_modules_own_cross_program_copy_keeps_its_bytes_all_run(options, intruder):
    fast = "f32[8]{0:S(1)}"
    entry = f"""w = f32[8] parameter(0)
      a = {fast} reverse(w)
      b = f32[8] reverse(a)
      s = ({fast}, f32[8], u32[]) copy-start(w), cross_program_prefetch_index=0
      c = {fast} copy-done(s)
      d = f32[8] custom-call(b, c)
      e = {fast} reverse(d)
      r = f32[8] reverse(e)"""
    plan = Plan(module(entry), *options)
    assert plan.place("c") != plan.place(intruder)
    plan = Plan(module(entry))
    plan.row(intruder).update({key: plan.row("c")[key] for key in ("allocation", "offset")})
    assert f"from one run to the next, but '{intruder}' overwrites it" in plan.check(1)


@pytest.mark.parametrize("tiering", ["greedy", "search"])
def test_less_fast_memory_is_used_if_that_keeps_the_total_within_its_limit(tiering, example):
    options = ("--target", "tpu", "--fast-memory", "256MiB", "--tiering", tiering)
    free = Plan(example.read_text(), *options).summary
    plain = Plan(example.read_text(), "--target", "tpu").summary["total_bytes"]
    assert plain < free["total_bytes"]
    held = Plan(example.read_text(), *options, "--memory-limit", free["total_bytes"] - 1).summary
    assert held["modelled_seconds"] < held["baseline_seconds"]
    Plan(example.read_text(), *options, "--memory-limit", plain)


def test_a_cross_program_copy_may_pass_through_a_branch_but_is_not_updated_in_place():
    callees = "same { ROOT x = f32[8] parameter(0) }"
    entry = """w = f32[8] parameter(0)
      i = s32[] parameter(1)
      s = (f32[8], f32[8], u32[]) copy-start(w), cross_program_prefetch_index=0
      c = f32[8] copy-done(s)
      k = f32[8] conditional(i, c, c), branch_computations={same, same}
      u = f32[8] dynamic-update-slice(k, w, i)"""
    (copy,) = Plan(module(entry, callees)).copies
    assert "kept between runs" in copy["reason"]


def test_a_module_that_fits_only_by_using_its_idle_output_is_planned():
    entry = "p = f32[16] parameter(0)\na = f32[16]{0:S(1)} reverse(p)\nb = f32[16] reverse(a)\n"
    plan = Plan(module(entry + "r = f32[16]{0:S(1)} reverse(b)"), "--fast-memory", 64)
    assert plan.place("a") == plan.place("r")


def test_the_baseline_counts_copies_that_do_not_touch_the_fast_memory():
    entry = "p = f32[8] parameter(0)\ns = (f32[8], f32[8], u32[]) copy-start(p)\n"
    summary = Plan(module(entry + "d = f32[8] copy-done(s)"), *UNIT).summary
    assert summary["baseline_seconds"] == summary["modelled_seconds"] == 32


def test_the_search_makes_no_copy_that_gains_nothing():
    entry = "a = f32[8] iota()\nq = f32[16,16] iota()\n"
    entry += f"d = f32[16,16] {PRODUCT}\nr = f32[8] custom-call(a, d)"
    for seed in range(8):
        assert copies(Plan(module(entry), *UNIT, "--fast-memory", 4096, "--seed", seed)) == []


def test_greedy_hurries_when_very_many_buffers_are_live():
    """The first are placed in gaps and the rest on top, which here comes to the same."""
    names = [f"v{k}" for k in range(12000)]
    entry = "".join(f"{name} = f32[16] iota()\n" for name in names)
    entry += f"r = f32[] custom-call({', '.join(names)})"
    plan = Plan(module(entry), "--fast-memory", 64 * 11000, "--tiering", "greedy")
    assert plan.summary["fast_bytes"] == 64 * 11000


PRODUCT = "dot(q, q), lhs_contracting_dims={1}, rhs_contracting_dims={0}"


def test_the_search_works_in_place_between_a_prefetch_and_an_eviction():
    """The products leave the slow memory idle for long enough to hide both copies."""
    entry = f"""p = f32[64] parameter(0)
      q = f32[16,16] parameter(1)
      before = f32[16,16] {PRODUCT}
      n = f32[64] negate(p)
      after = f32[16,16] {PRODUCT}
      r = (f32[64], f32[16,16], f32[16,16]) tuple(n, before, after)"""
    plan = Plan(module(entry), *UNIT, "--fast-memory", 256)
    fetch, eviction = plan.json["fast_memory"]["copies"]
    assert plan.place(fetch["done"]) == plan.place("n") and eviction["source"] == "n"
    saved = plan.summary["baseline_seconds"] - plan.summary["modelled_seconds"]
    assert saved == pytest.approx(512 - 64)


@pytest.mark.parametrize("seed", range(12))
def test_on_tiny_programs_the_search_matches_brute_force(seed):
    """Brute force marks every subset of the values as fast, and keeps the quickest that fits."""
    draw = random.Random(seed)
    sizes = [16 * draw.randint(1, 6) for _ in range(5)]
    reads = [draw.sample([f"v{j}" for j in range(k)] + ["p"], min(k + 1, 2)) for k in range(5)]

    def text(fast):
        lines = [
            f"v{k} = f32[{size}]{'{0:S(1)}' * (k in fast)} custom-call({', '.join(reads[k])})\n"
            for k, size in enumerate(sizes)
        ]
        return module(
            "p = f32[16] parameter(0)\n" + "".join(lines) + "r = f32[] custom-call(v4, v2)"
        )

    times = []
    for marks in itertools.product((False, True), repeat=5):
        output = berth(
            "plan", "-", *UNIT, "--json", "-", input=text({k for k in range(5) if marks[k]})
        )
        summary = json.loads(output.stdout)["summary"]
        times += [summary["modelled_seconds"]] * (summary["fast_bytes"] <= 512)
    summary = Plan(text(()), *UNIT, "--fast-memory", 512).summary
    assert summary["lower_bound_seconds"] <= summary["modelled_seconds"] <= min(times) + 1e-9


@pytest.mark.parametrize("capacity", ["64KiB", "8MiB", "64MiB"])
def test_the_search_is_never_slower_than_greedy_or_than_nothing(capacity, example):
    options = ("--fast-memory", capacity, "--target", "tpu", "--tiering")
    search, greedy = (Plan(example.read_text(), *options, way) for way in ("search", "greedy"))
    times = [search.summary["baseline_seconds"], greedy.summary["modelled_seconds"]]
    assert search.summary["lower_bound_seconds"] <= search.summary["modelled_seconds"] <= min(times)
    assert "Modelled time" in search.text


def test_what_is_marked_already_is_honoured_or_refused_with_its_size():
    entry = """w = f32[16]{0:S(1)} parameter(0)
      a = f32[16]{0:S(1)} reverse(w)
      b = f32[16] reverse(a)
      c = f32[16] reverse(b)"""
    plan = Plan(module(entry), "--fast-memory", 128)
    assert plan.is_fast("a") and plan.summary["fast_bytes"] == 128
    done = berth("plan", "-", "--fast-memory", 100, input=module(entry), status=1)
    assert "needs 128 B (128 bytes), but there are 100" in done.stderr


def test_the_verifier_checks_capacity_the_copy_limit_and_the_ordering():
    entry = "p = f32[8] parameter(0)\n" + PREFETCH.format(8) + "a = f32[8] abs(p)\n"
    entry += (
        PREFETCH.format(8).replace("ps", "qs")
        + """qd = f32[8]{0:S(1)} copy-done(qs)
      b = f32[8] add(a, qd)
      pd = f32[8]{0:S(1)} copy-done(ps)
      c = f32[8] add(b, pd)"""
    )
    plan = Plan(module(entry))
    for limits, message in (
        ({"capacity": 95}, "96 bytes in a fast memory of 95"),
        ({"capacity": 96, "copy_limit": 1}, "2 prefetches in flight"),
        ({"capacity": 96, "ordered_copies": True}, "'qs' lies strictly inside 'ps'"),
    ):
        plan.json["fast_memory"] = limits
        assert message in plan.check(1)
    plan.json["fast_memory"] = {"capacity": 96, "copy_limit": 2}
    plan.check(0)
    assert "fast memory of 64" in plan.check(1, "--fast-memory", 64)
    options = ("--fast-memory", 999, "--copy-limit", 1)
    assert "limit is 1" in berth("plan", "-", *options, input=module(entry), status=1).stderr


def test_nothing_may_read_a_destination_before_its_done():
    entry = "p = f32[8] parameter(0)\n" + PREFETCH.format(8)
    entry += """early = f32[8]{0:S(1)} get-tuple-element(ps), index=0
      a = f32[8] abs(early)
      pd = f32[8]{0:S(1)} copy-done(ps)"""
    assert "before its done" in berth("plan", "-", input=module(entry), status=2).stderr
    plan = Plan(module(entry.replace("get-tuple-element(ps), index=0", "abs(p)")))
    plan.hlo = plan.hlo.replace("abs(%p)", "get-tuple-element(%ps), index=0")
    plan.json["values"].remove(plan.row("early"))
    assert "'a' reads 'ps{0}' before its done" in plan.check(1)
