"""Random programs are planned, and the plans checked by berth and by the corpus's checker."""

import pytest
from plans import Plan
from random_hlo import random_module

OPTIONS = [
    "",
    "--effort 0",
    "--heap lazy-best-fit --schedule list",
    "--target gpu --schedule dfs",
    "--schedule best",
    "--schedule bfs --memory-limit 1MiB",
    "--fast-memory 400 --flops 1e10",
    "--fast-memory 256 --tiering greedy --flops 1e10 --cross-program-prefetch",
    "--fast-memory 512 --copy-limit 1 --copy-test ordering --schedule post-order",
    "--fast-memory 512 --tiering greedy --picker count --copy-test ordering",
    "--fast-memory 200 --tiering greedy --picker count --overlap 0,1,3 --alignment 4",
    "--fast-memory 128 --flops 1e9 --alignment 4",
    "--recompute 50",
    "--recompute 50 --effort 0 --fast-memory 256",
    "--schedule keep",
]


def cases(batch):
    for seed in range(2 * len(OPTIONS) * batch, 2 * len(OPTIONS) * (batch + 1)):
        text = random_module(seed, steps=3 + seed % 11, depth=seed % 4)
        yield text, Plan(text, *OPTIONS[seed % len(OPTIONS)].split())


@pytest.mark.parametrize("batch", range(4))
def test_the_planned_module_needs_no_more_copies(batch):
    for _, plan in cases(batch):
        assert plan.summary["lower_bound_bytes"] <= plan.summary["working_bytes"]
        plan.check(0)
        assert Plan(plan.hlo, "--effort", "0").copies == []


@pytest.mark.parametrize("batch", range(4, 14))
def test_an_outside_checker_finds_the_same_results(batch, tool, tmp_path):
    for text, plan in cases(batch):
        (tmp_path / "original.hlo").write_text(text)
        (tmp_path / "planned.hlo").write_text(plan.hlo)
        tool("check_plan").check(tmp_path / "planned.hlo", plan.json, tmp_path / "original.hlo")
