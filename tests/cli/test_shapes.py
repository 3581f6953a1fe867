"""The benchmarks' awkward shapes, large enough to take the paths for wide steps."""

import re
import runpy

import pytest
from conftest import ROOT, berth
from plans import Plan, module

SHAPES = runpy.run_path(str(ROOT / "bench/shapes.py"))
PROBLEMS = runpy.run_path(str(ROOT / "bench/intervals.py"))


@pytest.mark.parametrize("shape", SHAPES["SHAPES"])
def test_the_default_is_valid_and_no_larger_than_xlas_procedure(shape):
    text = SHAPES["text"](shape, 1200)
    plain, searched = Plan(text, "--effort", "0"), Plan(text)
    searched.check(0)
    assert searched.summary["working_bytes"] <= plain.summary["working_bytes"]


@pytest.mark.parametrize("shape", PROBLEMS["SHAPES"])
def test_best_fit_is_valid(shape):
    text = PROBLEMS["text"](shape, 1200)
    solved = berth("pack", "-", "--effort", "0", "--output", "-", input=text).stdout
    assert "valid: 1200 buffers" in berth("check", "-", input=solved).stdout


def test_effort_0_gives_up_a_quadratic_best_fit():
    """Run to its end, best-fit is about a fifth above the bound on the queue."""
    said = berth("pack", "-", "--effort", "0", input=PROBLEMS["text"]("queue", 60000)).stdout
    height, bound = map(int, re.findall(r"(?:height|bound) (\d+)", said))
    assert height < 1.1 * bound
    said = berth("plan", "-", "--effort", "0", input=SHAPES["text"]("tangle", 80000)).stdout
    assert float(re.search(r"([\d.]+)% of working", said)[1]) < 5


@pytest.mark.parametrize("first", [0, 62, 130])
def test_a_gpu_fusion_reuses_an_operand_only_for_an_output_that_it_feeds(first):
    row, width = "f32[64]", 140
    whole = f"({', '.join([row] * width)})"
    body = [f"a = {row} parameter(0)", f"b = {row} parameter(1)"]
    body += [f"y{k} = {row} negate({'a' if k in (first, 135) else 'b'})" for k in range(width)]
    body += [f"t = {whole} tuple({', '.join(f'y{k}' for k in range(width))})"]
    entry = f"""p = {row} parameter(0)
      x = {row} custom-call(), custom_call_target="f"
      f = {whole} fusion(x, p), kind=kLoop, calls=fused
      out = f32[] custom-call(f), custom_call_target="f" """
    plan = Plan(module(entry, "fused {\n" + "\n".join(body) + "\n}"), "--target", "gpu")
    assert [k for k in range(width) if plan.place("f", k) == plan.place("x")] == [first]
