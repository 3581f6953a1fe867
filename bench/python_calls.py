"""CPU time of each call of the Python package, on one synthetic module at two sizes.

python bench/python_calls.py training 20 200000
"""

import argparse
import time
from collections.abc import Callable, Iterator

import shapes

import berth


def calls(text: str) -> Iterator[tuple[str, Callable[[], object]]]:
    module = berth.parse(text)
    plan = berth.plan(module, effort=0)
    hlo, listing = plan.text("hlo"), plan.text("json")
    explanation = berth.explain(module, what_ifs=False, effort=0)
    yield "parse", lambda: berth.parse(text)
    yield "plan, effort 0", lambda: berth.plan(module, effort=0)
    yield "plan", lambda: berth.plan(module)
    yield ".allocations", lambda: plan.allocations
    yield ".schedule", lambda: plan.schedule
    yield '.text("json")', lambda: plan.text("json")
    yield ".html()", plan.html
    yield "check", lambda: berth.check(hlo, listing)
    yield "diff", lambda: berth.diff(listing, plan).text()
    yield "explain, no what-ifs", lambda: berth.explain(module, what_ifs=False, effort=0).text()
    yield ".data()", explanation.data


def seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the calls of the Python package.")
    parser.add_argument("shape", choices=shapes.SHAPES)
    parser.add_argument("counts", type=int, nargs="+", help="instructions, roughly")
    arguments = parser.parse_args()
    rows: dict[str, str] = {}
    for count in arguments.counts:
        for name, call in calls(shapes.text(arguments.shape, count)):
            rows[name] = rows.get(name, f"{name:22}") + f"{seconds(call):10.4f}"
    print("\n".join(rows.values()))


if __name__ == "__main__":
    main()
