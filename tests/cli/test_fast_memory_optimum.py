"""The search against every choice of stays and copy times, on tiny programs.

All arrays have one size and no step works in place, so a plan fits if few enough are held at once.
"""

import itertools
import random

import pytest
from plans import Plan, module

SIZE, FLOPS, FAST = 256, 1024, 10
STEPS = 4


def draw_program(seed):
    """Each step is (whether it is a product, the two arrays that it reads)."""
    draw, names, steps = random.Random(seed), ["p", "q"], []
    for k in range(STEPS):
        steps.append((draw.random() < 0.5, (names[-1], draw.choice(names[:-1]))))
        names.append(k)
    return steps


def text(steps):
    lines = ["vp = f32[8,8] parameter(0)", "vq = f32[8,8] parameter(1)"]
    for k, (product, (a, b)) in enumerate(steps):
        call = f"custom-call(v{a}, v{b})"
        if product:
            call = f"dot(v{a}, v{b}), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}"
        lines.append(f"v{k} = f32[8,8] {call}")
    return module("\n".join(lines))


def lives(name, steps):
    """Each as (steps that touch it in fast memory, steps that hold it, its copies).

    A copy is (is an eviction, the step that it starts before, the step that it is done before).
    """
    reads = [k for k, (_, operands) in enumerate(steps) if name in operands]
    born = name if isinstance(name, int) else -1
    beginnings = [([], [], [], born + 1, reads)]
    if 0 <= born < STEPS - 1:
        yield [born, *reads], range(born, reads[-1] + 1), []
        for served in range(len(reads)):
            for done in range(born + 1, reads[served] + 1):
                held = range(born, max(done, born + 2, *(k + 1 for k in reads[:served])))
                eviction = [(True, born + 1, done)]
                ready = max(done, born + 2)
                beginnings.append(([born, *reads[:served]], held, eviction, ready, reads[served:]))
    for touched, held, made, ready, rest in beginnings:
        yield touched, held, made
        for first, last in itertools.combinations_with_replacement(range(len(rest)), 2):
            for start in range(ready, rest[first] + 1):
                yield (
                    touched + rest[first : last + 1],
                    [*held, *range(start, rest[last] + 1)],
                    [*made, (False, start, rest[first])],
                )


def simulate(steps, touched, made):
    """A copy takes SIZE seconds alone, and the two queues share the slow memory."""
    now, queues = 0, ([], [])

    def serve(seconds):
        while seconds > 1e-9 and (heads := [queue for queue in queues if queue]):
            each = min(seconds / len(heads), *(queue[0][1] for queue in heads))
            for queue in heads:
                queue[0][1] -= each
                if queue[0][1] < 1e-9:
                    queue.pop(0)
            seconds -= each * len(heads)

    def stall(step):
        waited = 0
        while any(done == step for queue in queues for done, _ in queue):
            heads = [queue[0][1] for queue in queues if queue]
            waited += min(heads) * len(heads)
            serve(min(heads) * len(heads))
        return waited

    for k, (product, _) in enumerate(steps):
        now += stall(k)
        for evicts, _, done in sorted(copy for copy in made if copy[1] == k):
            queues[evicts].append([done, SIZE])
        now += stall(k)
        fast = SIZE * touched.count(k)
        slow = 3 * SIZE - fast
        elapsed = max(FLOPS * product, slow + fast / FAST)
        now += elapsed
        serve(elapsed - slow)
    return now


def optimum(steps, room):
    times = []
    for chosen in itertools.product(*(lives(name, steps) for name in ["p", "q", *range(STEPS)])):
        touched, held, made = ([x for life in chosen for x in life[k]] for k in range(3))
        if all(held.count(k) <= room for k in range(STEPS)):
            times.append(simulate(steps, touched, made))
    return min(times)


@pytest.mark.parametrize("seed", range(16))
def test_the_search_finds_the_best_stays_and_copies(seed):
    steps, room = draw_program(seed), 1 + seed % 3
    options = ("--flops", 1, "--bandwidth", 1, "--fast-bandwidth", FAST)
    summary = Plan(text(steps), *options, "--fast-memory", room * SIZE).summary
    assert summary["baseline_seconds"] == simulate(steps, [], [])
    assert summary["modelled_seconds"] == pytest.approx(optimum(steps, room))
