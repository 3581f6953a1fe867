"""Large synthetic problems for `berth pack`, of awkward shapes.

python bench/intervals.py pins 1000000 > problem.csv
"""

import argparse
import random
import sys
from collections.abc import Callable, Iterator

Row = dict[str, int | str]


def row(lower: int, upper: int, size: int, **more: int | str) -> Row:
    return {"lower": lower, "upper": upper, "size": size, **more}


def size(dice: random.Random) -> int:
    return 64 * int(65536 ** dice.random())


def lifetimes(count: int, longest: int) -> Iterator[tuple[int, int, random.Random]]:
    dice = random.Random(0)
    for lower in range(count):
        yield lower, lower + 3 + int(longest ** dice.random()), dice


def short(count: int, **more: Callable[[int, int], int | str]) -> Iterator[Row]:
    """About fifty buffers live at a time. `more` makes a column's cell from a lifetime."""
    for lower, upper, dice in lifetimes(count, 256):
        yield row(lower, upper, size(dice), **{k: cell(lower, upper) for k, cell in more.items()})


def long(count: int) -> Iterator[Row]:
    """Lifetimes of every length up to the whole, and sizes that all differ."""
    for lower, upper, dice in lifetimes(count, count):
        yield row(lower, upper, dice.randrange(1, 1 << 30))


def together(count: int) -> Iterator[Row]:
    """All are live at one time, with different lifetimes and sizes."""
    dice = random.Random(0)
    for _ in range(count):
        yield row(dice.randrange(count), count + dice.randrange(count), dice.randrange(1, 1 << 30))


def stack(count: int) -> Iterator[Row]:
    """Each lifetime lies within the one before."""
    dice = random.Random(0)
    return (row(k, 2 * count - k, size(dice)) for k in range(count))


def queue(count: int) -> Iterator[Row]:
    """First in, first out, with a tenth of them live at a time."""
    dice = random.Random(0)
    return (row(k, k + 1 + count // 10, size(dice)) for k in range(count))


def aligned(count: int) -> Iterator[Row]:
    return short(count, alignment=lambda lower, _: 1 << lower % 13)


def pins(count: int) -> Iterator[Row]:
    return short(count, offset=lambda lower, _: "" if lower % 300 else lower % 7 << 20)


def hints(count: int) -> Iterator[Row]:
    return short(count, hint=lambda lower, _: lower % 7 << 20)


def gaps(count: int) -> Iterator[Row]:
    return short(count, gaps=lambda lower, upper: f"{lower + 1}-{upper - 1}" * (lower % 4 == 0))


def windows(count: int) -> Iterator[Row]:
    return short(count, gaps=lambda lower, _: f"{lower + 1}-{lower + 3}@16:48" * (lower % 4 == 0))


def colocated(count: int) -> Iterator[Row]:
    """A quarter are in groups of about ten, spread over the whole time."""
    return short(
        count, colocation=lambda lower, _: "" if lower % 4 else lower // 4 % (count // 40 + 1)
    )


def walls(count: int) -> Iterator[Row]:
    return short(count, wall=lambda lower, _: "" if lower % 10 else (lower + 10) << 19)


SHAPES: dict[str, Callable[[int], Iterator[Row]]] = {
    shape.__name__: shape
    for shape in (
        *(short, long, together, stack, queue),
        *(aligned, pins, hints, gaps, windows, colocated, walls),
    )
}


def text(shape: str, count: int) -> str:
    lines = []
    for number, cells in enumerate(SHAPES[shape](count)):
        if not number:
            lines.append(",".join(["id", *cells]))
        lines.append(",".join(map(str, [number, *cells.values()])))
    return "\n".join([*lines, ""])


def main() -> None:
    parser = argparse.ArgumentParser(description="Print a large synthetic packing problem.")
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("count", type=int, help="buffers")
    arguments = parser.parse_args()
    sys.stdout.write(text(arguments.shape, arguments.count))


if __name__ == "__main__":
    main()
