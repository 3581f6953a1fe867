"""Modelled time saved by `--tiering search` and by `--tiering greedy` on the corpus.

python bench/fast_memory.py build/berth PATH/TO/shared [DIVISOR [OPTION...]]
"""

import sys
from pathlib import Path
from statistics import geometric_mean

from runs import corpus, plan

MACHINE = ("--flops", "2e14", "--bandwidth", "8e11", "--fast-bandwidth", "8e12")


def main() -> None:
    berth, shared = sys.argv[1], Path(sys.argv[2])
    divisor = int(sys.argv[3]) if len(sys.argv) > 3 else 4
    ratios, ceilings, gaps, slowest = [], [], [], [0.0, 0.0]
    for module, _ in corpus(shared):
        capacity = int(plan(berth, module).summary["working_bytes"]) // divisor
        options = (*MACHINE, "--fast-memory", str(capacity), *sys.argv[4:], "--tiering")
        greedy, search = (plan(berth, module, *options, way) for way in ("greedy", "search"))
        baseline = search.summary["baseline_seconds"]
        saved = [1 - run.summary["modelled_seconds"] / baseline for run in (greedy, search)]
        gaps.append(search.summary["modelled_seconds"] / search.summary["lower_bound_seconds"])
        slowest = [max(a, run.seconds) for a, run in zip(slowest, (greedy, search), strict=True)]
        if saved[0] > 0:
            ratios.append(saved[1] / saved[0])
            ceilings.append((1 - search.summary["lower_bound_seconds"] / baseline) / saved[0])
        print(
            f"{module.parent.name:30} greedy saves {saved[0]:7.2%}, search {saved[1]:7.2%};"
            f" {gaps[-1]:.2f}x the bound; {greedy.seconds:.2f} s, {search.seconds:.2f} s"
        )
    print(f"search saves {geometric_mean(ratios):.3f}x as much ({len(ratios)} modules)")
    print(f"a plan at the lower bound would save {geometric_mean(ceilings):.3f}x as much")
    print(f"search is at {geometric_mean(gaps):.3f}x the lower bound on time")
    print(f"slowest: greedy {slowest[0]:.2f} s, search {slowest[1]:.2f} s of CPU")


if __name__ == "__main__":
    main()
