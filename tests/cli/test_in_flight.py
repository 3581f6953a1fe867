"""Memory that asynchronous work still uses is never read early, copied or replaced."""

import re

import pytest
from plans import Plan, module, refusal

ADD = "add { a = f32[] parameter(0)\nb = f32[] parameter(1)\nROOT r = f32[] add(a, b) }\n"
DOT = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
V = "f32[256]"
# The shape in flight, the start, the done's shape and the done.
PAIRS = [
    (V, "all-reduce-start({}), to_apply=add", V, "all-reduce-done"),
    (f"({V}, {V}, u32[])", "copy-start({})", V, "copy-done"),
    (f"({V}, {V})", "all-gather-start({}), dimensions={{0}}", V, "all-gather-done"),
    (f"({V}, u32[], token[])", "recv(k), channel_id=1", f"({V}, token[])", "recv-done"),
]


@pytest.mark.parametrize("tiering", ["greedy", "search"])
def test_a_result_is_prefetched_only_from_its_done(tiering):
    entry = f"""x = f32[256,256] parameter(0)
      w = f32[1024,1024] parameter(1)
      g = f32[256,256] negate(x)
      start = f32[256,256] all-reduce-start(g), to_apply=add
      m1 = f32[1024,1024] dot(w, w), {DOT}
      done = f32[256,256] all-reduce-done(start)
      m2 = f32[1024,1024] dot(m1, w), {DOT}
      u = f32[256,256] add(done, x)
      v = f32[256,256] multiply(done, u)
      t = (f32[256,256], f32[1024,1024]) tuple(v, m2)"""
    plan = Plan(module(entry, ADD), "--fast-memory", "1MiB", "--tiering", tiering)
    assert "copy-start(%start)" not in plan.hlo
    assert "copy-start(%done)" in plan.hlo or plan.is_fast("done")


@pytest.mark.parametrize(("shape", "start", "result", "done"), PAIRS)
def test_a_result_is_not_read_before_its_done(shape, start, result, done):
    def entry(read):
        return f"""x = {V} parameter(0)
          n = {V} negate(x)
          k = token[] after-all()
          s = {shape} {start.format("n")}
          e = {V} custom-call({read}), custom_call_target="f"
          d = {result} {done}(s)
          r = {V} custom-call(d, e), custom_call_target="f" """

    Plan(module(entry("x"), ADD)).check(0)
    assert "'e' reads the result of 's' before its done" in refusal(module(entry("s"), ADD))


@pytest.mark.parametrize(("shape", "start", "result", "done"), PAIRS)
def test_work_that_crosses_a_loop_is_not_copied(shape, start, result, done):
    state = f"({shape}, {V})"
    begin = f"next = {shape} {start.format('m')}"
    use = f'y = {V} custom-call(d), custom_call_target="f"'

    def text(first, second):
        callees = f"""{ADD}
          c {{ cp = {state} parameter(0)\nROOT cr = pred[] constant(true) }}
          b {{ p = {state} parameter(0)
            flying = {shape} get-tuple-element(p), index=0
            g = {V} get-tuple-element(p), index=1
            k = token[] after-all()
            d = {result} {done}(flying)
            m = {V} negate(g)
            {first}
            {second}
            ROOT br = {state} tuple(next, y) }}"""
        entry = f"""x = {V} parameter(0)
          n = {V} negate(x)
          o = {V} abs(x)
          k = token[] after-all()
          s = {shape} {start.format("n")}
          t = {state} tuple(s, o)
          w = {state} while(t), condition=c, body=b
          last = {shape} get-tuple-element(w), index=0
          r = {result} {done}(last)"""
        return module(entry, callees)

    Plan(text(use, begin)).check(0)
    assert re.search(r"'next.*' is in flight at 'br'", refusal(text(begin, use)))


def test_an_update_keeps_the_table_of_its_start():
    shape = f"(({V}), {V}, s32[])"
    entry = f"""x = {V} parameter(0)
      s = {shape} async-start(x), calls=work
      b = {V} exponential(x)
      u = {shape} async-update(s)
      d = {V} async-done(u)
      r = {V} add(d, b)"""
    Plan(module(entry, f"work {{ p = {V} parameter(0)\nROOT n = {V} negate(p) }}")).check(0)


def test_a_done_takes_its_start_though_the_operand_is_recomputed():
    big = "f32[64,256]"
    entry = f"""x = {V} parameter(0)
      a = {big} broadcast(x), dimensions={{1}}
      s = ({big}, {V}) all-gather-start(a), dimensions={{0}}
      b = f32[256,256] broadcast(x), dimensions={{1}}
      c = {V} custom-call(b), custom_call_target="f"
      e = {V} custom-call(a, c), custom_call_target="f"
      d = {V} all-gather-done(s)
      r = {V} add(d, e)"""
    assert "all-gather-done(%s)" in Plan(module(entry), "--recompute", "100").hlo


@pytest.mark.parametrize(
    "way",
    [
        "bitcast(g)",
        "opt-barrier(g)",
        "call(g), to_apply=same",
        "conditional(i, g), branch_computations={same}",
        "while(g), condition=never, body=same",
    ],
)
@pytest.mark.parametrize("start", ["async-start(x), calls=work", "negate-start(x)"])
def test_no_detour_makes_an_early_read_safe(start, way):
    callees = f"""work {{ p = {V} parameter(0)  n = {V} negate(p) }}
      same {{ p = {V} parameter(0) }}
      never {{ p = {V} parameter(0)  c = pred[] constant(false) }}"""

    def text(element):
        entry = f"""x = {V} parameter(0)  i = s32[] parameter(1)
          s = (({V}), {V}) {start}
          operands = ({V}) get-tuple-element(s), index=0
          g = {V} get-tuple-element({element}
          h = {V} {way}
          d = {V} async-done(s)
          e = {V} add(h, d)"""
        return module(entry, callees)

    Plan(text("operands), index=0")).check(0)
    assert "'e' reads the result of 's' before its done" in refusal(text("s), index=1"))
