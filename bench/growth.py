"""Times every command, output and option on every awkward shape, at two sizes.

    python bench/growth.py build/berth
    python bench/growth.py build/berth --sizes 100000 1000000 --cases 'effort 0$' --shapes fan
    python bench/growth.py build/berth --sizes 10 20 --rounds 5

Each row has the CPU time of the whole process at both sizes, the peak memory at the larger, and
the exponent e for which time grows as size^e. The slowest rows come first.
"""

import argparse
import math
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import intervals
import shapes
from runs import Run, timed

HEAPS = ("global-spatial", "global-temporal", "lazy-best-fit", "decreasing-runs")
OUTPUTS = ("json", "hlo", "buffer-info", "intervals", "html", "trace")

# A word in capitals is a file. Those that are read are made as RECIPES says.
MODULE_CASES = (
    "plan IN --effort 0",
    "plan IN",
    *(f"plan IN --effort 0 --{output} OUT" for output in OUTPUTS),
    *(f"plan IN --effort 0 --schedule {name}" for name in ("list", "dfs", "post-order", "bfs")),
    *(f"plan IN --heap {name}" for name in HEAPS),
    *(f"plan IN --target {name}" for name in ("gpu", "tpu")),
    "plan IN --alignment 4096 --threads 1 --seed 7",
    "plan IN --schedule best",
    "plan IN --schedule best --memory-limit 4KiB",
    "plan IN --recompute 35 --effort 0",
    "plan IN --recompute 35",
    "plan IN --fast-memory 1MiB --tiering greedy --trace OUT",
    "plan IN --fast-memory 1MiB --trace OUT",
    "plan IN --fast-memory 1MiB --copy-limit 64 --copy-test ordering --cross-program-prefetch",
    "plan IN --schedule best --effort 2",
    "plan IN --schedule best --time-limit 100ms",
    "check PLANNED PLAN",
    "explain IN --check-donations --memory-limit 4KiB",
    "explain IN --no-what-if --effort 0 --top all --html OUT",
    "explain IN --no-what-if --effort 0 --json --group-by value",
    "diff IN IN --effort 0 --top all",
    "diff PLAN PLAN",
)
PROBLEM_CASES = (
    "pack IN --effort 0",
    "pack IN --output OUT --html OUT2",
    *(f"pack IN --heap {name}" for name in HEAPS),
    "pack IN --capacity 64MiB",
    "pack IN --effort 2",
    "pack IN --time-limit 100ms",
    "check SOLVED",
)
PLANNING = "plan IN --json PLAN --hlo PLANNED"
RECIPES = {"PLAN": PLANNING, "PLANNED": PLANNING, "SOLVED": "pack IN --output SOLVED"}
# The lazy heaps refuse these.
NOT_LAZY = ("aligned", "pins", "walls")


class Result(NamedTuple):
    shape: str
    case: str
    runs: list[Run]


def run(arguments: argparse.Namespace, case: str, folder: Path) -> Run:
    words = [folder / word if word.isupper() else word for word in case.split()]
    return timed(arguments.berth, *words, most_seconds=arguments.most_seconds)


def best_run(arguments: argparse.Namespace, case: str, folder: Path) -> Run:
    for word in case.split():
        if word in RECIPES and not (folder / word).exists():
            making = run(arguments, RECIPES[word], folder)
            if not (folder / word).exists():
                return making
    return min(run(arguments, case, folder) for _ in range(arguments.rounds))


def measure(arguments: argparse.Namespace, shape: str) -> Iterator[Result]:
    generator, cases = (
        (shapes, MODULE_CASES) if shape in shapes.SHAPES else (intervals, PROBLEM_CASES)
    )
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(size)) for size in arguments.sizes]
        for folder in folders:
            folder.mkdir()
            # In a process of its own, since a child's peak memory counts its parent's.
            with (folder / "IN").open("w") as text:
                script = str(generator.__file__)
                subprocess.run(
                    [sys.executable, script, shape, folder.name], stdout=text, check=True
                )
        for case in cases:
            refused = shape in NOT_LAZY and case.endswith(HEAPS[2:])
            if re.search(arguments.cases, case) and not refused:
                yield Result(shape, case, [best_run(arguments, case, f) for f in folders])


def describe(result: Result, sizes: list[int]) -> str:
    small, large = result.runs
    exponent = math.log(large.seconds / small.seconds, sizes[1] / sizes[0])
    return (
        f"{small.seconds:8.4f} {large.seconds:8.4f} {large.peak_bytes >> 20:6} {exponent:5.2f}"
        f"{'+' if large.stopped else ' '} {result.shape:12}{result.case.replace(' IN', '')}"
    )


def main() -> None:
    every_shape = [*shapes.SHAPES, *intervals.SHAPES]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("berth", help="the berth executable")
    parser.add_argument("--sizes", nargs=2, type=int, default=[10_000, 100_000])
    parser.add_argument("--shapes", nargs="+", choices=every_shape, default=every_shape)
    parser.add_argument("--cases", default="", help="a regular expression that picks commands")
    parser.add_argument("--rounds", type=int, default=1, help="the fastest counts")
    parser.add_argument("--most-seconds", type=int, default=60, help="stop a run there, marked +")
    arguments = parser.parse_args()
    results = []
    for shape in arguments.shapes:
        for result in measure(arguments, shape):
            print(describe(result, arguments.sizes), file=sys.stderr)
            results.append(result)
    print(f"{arguments.sizes[0]:8} {arguments.sizes[1]:8}    MiB     e")
    for result in sorted(results, key=lambda result: -result.runs[1].seconds):
        print(describe(result, arguments.sizes))


if __name__ == "__main__":
    main()
