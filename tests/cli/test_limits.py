"""Input just past each limit of docs/limits.md is refused with little memory and processor time."""

import resource

import pytest
from conftest import BERTH, berth
from plans import Plan

# A sanitizer reserves terabytes of addresses.
SANITIZED = b"__asan_init" in BERTH.read_bytes()


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (3, 3))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (64 << 20, 64 << 20))


def refusal(*arguments, **options):
    return berth(*arguments, status=2, preexec_fn=cap, **options).stderr


def calls(depth, width=1, leaf=""):
    text = f"f0 {{ ROOT x = f32[] parameter(0)\n{leaf} }}\n"
    for level in range(1, depth):
        lines = "".join(f"c{k} = f32[] call(x), to_apply=f{level - 1}\n" for k in range(width))
        text += f"f{level} {{ x = f32[] parameter(0)\n{lines}}}\n"
    return text


def inline(depth):
    body = "{ x = f32[] parameter(0) "
    return "e " + f"{body} c = f32[] call(x), to_apply=" * depth + body + "}" * (depth + 1)


def argument(shape, rest=""):
    return f"e {{ x = {shape} parameter(0)\n{rest} }}"


def repeated(item, count):
    return ", ".join([item] * count)


NESTED = {
    "calls": (calls, 256),
    "inline": (inline, 7),
    "tuples": (lambda depth: argument("(" * depth + "f32[]" + ")" * depth), 64),
    "dimensions": (lambda rank: argument(f"f32[{repeated('1', rank)}]"), 64),
}


@pytest.mark.parametrize(("make", "most"), NESTED.values(), ids=NESTED)
def test_nesting(make, most):
    Plan(make(most)).check(0)
    for past in (most + 1, 20000):
        message = refusal("plan", "-", input=make(past))
        assert f"limit of {most}" in message or f"at most {most}" in message


WIDE = f"({repeated('f32[]', 20000)})"
RESULTS, OPERANDS = (f"{x} hold more than the limit of 200000000" for x in ("results", "operands"))
GROWING = {
    "clones": (calls(200, 2), "limit of 4000000 instructions"),
    "results": (argument(WIDE, "".join(f"c{k} = copy(x)\n" for k in range(20000))), RESULTS),
    "cloned results": (calls(16, 2, f"y = {WIDE} custom-call()"), RESULTS),
    "operands": (argument(WIDE, f"y = f32[] custom-call({repeated('x', 20000)})"), OPERANDS),
    "cloned operands": (calls(16, 2, f"y = f32[] custom-call({repeated('x', 20000)})"), OPERANDS),
    "cloned control edges": (
        calls(16, 2, f"y = negate(x), control-predecessors={{{repeated('x', 20000)}}}"),
        OPERANDS,
    ),
}


@pytest.mark.parametrize("command", ["plan", "explain", "check"])
@pytest.mark.parametrize(("text", "message"), GROWING.values(), ids=GROWING)
def test_growth(command, text, message, example):
    plan = [example.parents[1] / "tests/data/plan_v1.json"] * (command == "check")
    assert message in refusal(command, "-", *plan, input=text)


def test_sizes():
    half = 2**60 + 1
    assert "2^61" in refusal("plan", "-", input=argument(f"u8[{half}]", "y = negate(x)"))
    assert "2^61" in refusal("pack", "-", input=f"id,lower,upper,size\na,0,1,{half}\nb,1,2,{half}")


def test_repeated_aliases():
    shape = f"({', '.join(['f32[]'] * 20000)})"
    aliases = ", ".join(["{}: (0, {})"] * 20000)
    text = f"""ENTRY main {{ p = {shape} parameter(0)
      c = {shape} custom-call(p), output_to_operand_aliasing={{{aliases}}} }}"""
    assert "the limit is 15" in refusal("plan", "-", input=text)


@pytest.mark.parametrize("command", ["check", "diff"])
def test_json_nesting(command, example):
    text = '{"a":' + "[" * 100000 + "]" * 100000 + "}"
    arguments = (example, "-") if command == "check" else ("-", example)
    assert "maximum parsing depth" in refusal(command, *arguments, input=text)


@pytest.mark.parametrize("command", ["plan $", "pack $", "explain $", "check @ $", "diff $ @"])
def test_file_size(command, example, tmp_path):
    with open(tmp_path / "large", "wb") as large:
        large.truncate((2000 << 20) + 1)
    arguments = [{"$": large.name, "@": example}.get(word, word) for word in command.split()]
    assert "limit of 2000 MiB" in refusal(*arguments)


@pytest.mark.skipif(SANITIZED, reason="a sanitizer cannot run under a cap on memory")
def test_running_out_of_memory_below_the_limits():
    assert "out of memory" in refusal("plan", "-", input=calls(19, 2))
    assert "cannot read /dev/zero" in refusal("plan", "/dev/zero")
