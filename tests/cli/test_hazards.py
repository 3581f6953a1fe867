"""Sharing that a module forces: what is refused, and the safe twin of each case."""

import random

import pytest
from conftest import berth
from plans import Plan, module, refusal


def updating(body, start="constant(0)", other=None, shape="f32[16]"):
    """A fusion that writes `u` into `p` at `i`, and yields `v` too if `other` is its shape."""
    indices = ", ".join(["i"] * (shape.count(",") + 1))
    result = f"({shape}, {other})" if other else shape
    fused = f"""f {{ p = {shape} parameter(0)  k = s32[] parameter(1)  i = s32[] {start}
      z = f32[] constant(0)
      {body}
      d = {shape} dynamic-update-slice(p, u, {indices})
      {f"t = {result} tuple(d, v)" if other else ""} }}"""
    entry = f"""x = {shape} parameter(0)  j = s32[] parameter(1)  n = {shape} negate(x)
      r = {result} fusion(n, j), kind=kLoop, calls=f"""
    return module(entry, fused)


def piece(name, first, end, source="p"):
    return f"{name} = f32[{end - first}] slice({source}), slice={{[{first}:{end}]}}\n"


REVERSED = "s = f32[16] reverse(p), dimensions={0}\n"
JOINED = "u = f32[16] concatenate(a, b), dimensions={0}"
SPREAD = "b = f32[] bitcast(a)\nu = f32[4] broadcast(b), dimensions={}"
FRESH = "u = f32[4] iota(), iota_dimension=0\n"
TAKEN = "u = f32[4] dynamic-slice({}, i), dynamic_slice_sizes={{4}}"
TRANSPOSED = "s = f32[8,8] transpose(p), dimensions={1,0}\n"
CORNER = "u = f32[4,4] slice(s), slice={{[0:4], [{}]}}"

# The message, a fusion that gets it, and one like it that is safe.
CASES = {
    "slice of a reversal": (
        "from a reversed",
        updating(REVERSED + piece("u", 0, 12, "s")),
        updating(REVERSED + piece("u", 0, 8, "s")),
    ),
    "dynamic slice of a reversal": (
        "from a reversed",
        updating(REVERSED + TAKEN.format("s"), "negate(k)"),
        updating("s = f32[16] negate(p)\n" + TAKEN.format("s"), "negate(k)"),
    ),
    "slice of a transpose": (
        "from a reversed or transposed",
        updating(TRANSPOSED + CORNER.format("0:4"), shape="f32[8,8]"),
        updating(TRANSPOSED + CORNER.format("4:8"), shape="f32[8,8]"),
    ),
    "slice of a slice": (
        "from a shifted",
        updating(piece("s", 1, 12) + piece("u", 0, 4, "s"), "constant(2)"),
        updating(piece("s", 1, 12) + piece("u", 1, 5, "s"), "constant(2)"),
    ),
    "roll": (
        "from a shifted",
        updating(piece("a", 15, 16) + piece("b", 0, 15) + JOINED),
        updating(piece("a", 0, 1) + piece("b", 1, 16) + JOINED),
    ),
    "pad": (
        "from a shifted",
        updating(piece("s", 0, 15) + "u = f32[16] pad(s, z), padding=1_0"),
        updating(piece("s", 1, 16) + "u = f32[16] pad(s, z), padding=1_0"),
    ),
    "broadcast": (
        "from a shifted",
        updating(piece("a", 3, 4) + SPREAD),
        updating(piece("a", 4, 5) + SPREAD),
    ),
    "strided slice": (
        "from a shifted",
        updating("u = f32[4] slice(p), slice={[0:8:2]}"),
        updating("u = f32[4] slice(p), slice={[0:16:4]}"),
    ),
    "reversed output": (
        "another output reads it reversed",
        updating(FRESH + "v = f32[16] reverse(p), dimensions={0}", "constant(5)", "f32[16]"),
        updating(FRESH + "v = f32[16] negate(p)", "constant(5)", "f32[16]"),
    ),
    "shifted output": (
        "another output reads it shifted",
        updating(FRESH + piece("v", 6, 10), "constant(5)", "f32[4]"),
        updating(FRESH + piece("v", 5, 9), "constant(5)", "f32[4]"),
    ),
}


@pytest.mark.parametrize("message, unsafe, safe", CASES.values(), ids=CASES)
def test_plan_and_check_refuse_a_fusion_that_reads_what_it_has_overwritten(message, unsafe, safe):
    assert message in refusal(unsafe)
    plan = Plan(safe)
    assert plan.copies == []
    plan.check(0)
    plan.hlo = unsafe
    assert message in plan.check(2)


def random_reads(draw):
    """Moves of an 8x8 `p` that end in `u`, and the place in `p` that each element of `u` reads."""
    grid, lines = [[(i, j) for j in range(8)] for i in range(8)], ["m0 = f32[8,8] negate(p)"]

    def add(operation):
        name, source = f"m{len(lines)}", f"m{len(lines) - 1}"
        lines.append(f"{name} = f32[{len(grid)},{len(grid[0])}] " + operation.replace("$", source))

    if draw.random() < 0.3:
        grid = grid[::-1]
        add("reverse($), dimensions={0}")
    for _ in range(draw.randint(1, 2)):
        (a, b), (c, d) = [
            (draw.randrange(n), draw.randint(1, 3)) for n in map(len, (grid, grid[0]))
        ]
        bounds = f"[{a}:{len(grid)}:{b}], [{c}:{len(grid[0])}:{d}]"
        grid = [row[c::d] for row in grid[a::b]]
        add(f"slice($), slice={{{bounds}}}")
        if len(grid) == 1:
            grid *= draw.randint(1, 4)
            add("broadcast($), dimensions={0,1}")
    add("abs($)")
    return "\n".join(lines).replace(f"m{len(lines) - 1} =", "u ="), grid


def test_strides_and_broadcasts_are_judged_as_by_trying_every_element():
    draw, verdicts = random.Random(1), []
    for _ in range(200):
        body, grid = random_reads(draw)
        rows, columns = len(grid), len(grid[0])
        start = draw.randint(0, 8 - max(rows, columns))
        window = {(start + i, start + j): grid[i][j] for i in range(rows) for j in range(columns)}
        unsafe = any(read in window and read != place for place, read in window.items())
        text = updating(body, f"constant({start})", shape="f32[8,8]")
        berth("plan", "-", "--effort=0", input=text, status=2 * unsafe)
        verdicts.append(unsafe)
    assert 30 < sum(verdicts) < 170


@pytest.mark.parametrize("tiering", ["search", "greedy"])
@pytest.mark.parametrize(("fast", "room"), [("f32[256]{0:S(1)}", "16KiB"), ("f32[256]", "2KiB")])
def test_an_operand_in_fast_memory_goes_only_to_the_output_that_updates_it(tiering, fast, room):
    fused = """f { p = f32[256] parameter(0)  a = f32[256] negate(p)  b = f32[256] exponential(p)
      t = (f32[256], f32[256]) tuple(a, b) }"""
    entry = f"""x = f32[256] parameter(0)  n = {fast} negate(x)
      m = ({fast}, {fast}) fusion(n), kind=kLoop, calls=f,
        output_to_operand_aliasing={{{{1}}: (0, {{}})}}
      a = {fast} get-tuple-element(m), index=0
      r = f32[256] reverse(a), dimensions={{0}}"""
    plan = Plan(module(entry, fused), f"--fast-memory={room}", f"--tiering={tiering}")
    assert plan.place("n") == plan.place("m", 1) != plan.place("m", 0)


def donating(aliases):
    entry = """x = (f32[8], f32[8]) parameter(0)
      a = f32[8] get-tuple-element(x), index=0  b = f32[8] get-tuple-element(x), index=1
      c = f32[8] negate(b)  t = (f32[8], f32[8]) tuple(a, c)"""
    return module(entry, header=f", input_output_alias={{ {aliases} }}")


@pytest.mark.parametrize("repeats", [1, 5])
def test_an_alias_of_tuples_may_be_spelled_out(repeats):
    whole = "{}: (0, {}, may-alias), " * repeats
    plan = Plan(donating(whole + "{0}: (0, {0}, may-alias), {1}: (0, {1}, may-alias)"))
    assert plan.place("c") == plan.place("x", 1)
    assert "aliased twice" in refusal(donating(whole + "{0}: (0, {1}, may-alias)"))
