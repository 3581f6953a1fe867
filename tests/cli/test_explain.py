"""berth explain, on programs whose answers are known."""

import json
import os
import pty
import re
import subprocess

import pytest
from conftest import BERTH, berth, shared_files
from explained import DATA, HOSTILE_SHOWN, explain, hostile_module, line_marked
from plans import Plan, module
from random_hlo import random_module

MIB = 1 << 20
DOT = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
DONATED = ", input_output_alias={ {}: (0, {}) }"


def total(text, *options):
    return Plan(text, *options).summary["total_bytes"]


def advice_for(found, change):
    return [advice for advice in found["advice"] if advice["change"] == change]


def assert_adds_up(found):
    summary, peak, verdict = found["summary"], found["peak"], found["verdict"]
    parts = [peak[f"{part}_bytes"] for part in ("given", "live", "idle", "fragmentation")]
    assert min(parts) >= 0 and sum(parts) == summary["total_bytes"]
    for rows in ("values", "lines", "operations"):
        assert sum(row["bytes"] for row in peak[rows]) == peak["live_bytes"]
    blame = [size for name, size in verdict.items() if name.endswith("_bytes")]
    assert min(blame) >= 0 and sum(blame) == summary["working_bytes"]


def test_the_largest_activation_is_named_first():
    line = line_marked("the largest activation")
    peak = explain(DATA / "activation.hlo")["peak"]
    assert peak["lines"][0] == {"key": line, "bytes": 2 * MIB, "count": 1}
    assert peak["values"][0]["shape"] == "f32[512,1024]{1,0}"
    assert peak["values"][0]["last_reader"] == "ynn_fusion"
    text = berth("explain", DATA / "activation.hlo").stdout
    assert re.search(r"make_modules\.py:\d+", text)[0] == line


def test_a_stack_is_charged_to_what_is_stacked():
    line = line_marked("stacked for the backward pass")
    peak = explain(DATA / "scan.hlo")["peak"]
    largest = peak["values"][0]
    assert peak["lines"][0]["key"] == largest["line"] == line
    assert (largest["bytes"], largest["stacked"]) == (4 * MIB, 8)
    assert largest["kept_for_backward_pass"] and largest["last_reader"]


def test_grouping_and_rows():
    text = berth("explain", DATA / "scan.hlo", "--group-by=operation", "--top=1").stdout
    assert "closed_call/" in text and "more (--top all)" in text
    assert "more (--top" not in berth("explain", DATA / "scan.hlo", "--top=all").stdout


def test_the_example_fits_a_screen(example):
    lines = berth("explain", example).stdout.splitlines()
    assert len(lines) <= 52 and max(map(len, lines)) <= 100


def test_tiles_show_their_padding():
    shape = "s32[2048,1,128,128,4]{4,3,2,0,1:T(8,128)}"
    text = module(f"x = s32[] parameter(0)\nROOT y = {shape} broadcast(x), dimensions={{}}")
    (value,) = explain(text)["peak"]["values"]
    assert (value["bytes"], value["bytes"] - value["padding_bytes"]) == (16 << 30, 512 * MIB)
    shown = berth("explain", "-", input=text).stdout
    assert "16.00 GiB 100%" in shown and "tiles pad 512.00 MiB of data" in shown
    assert explain(text, "--target=cpu")["peak"]["padding_bytes"] == 0


@pytest.mark.parametrize(
    "text",
    [
        (DATA / "square.hlo").read_text(),
        module(f"x = f32[512,512] parameter(0)\nd = f32[512,512] dot(x, x), {DOT}", header=DONATED),
    ],
    ids=["XLA's copy", "berth's copy"],
)
def test_donating_into_a_square_saves_nothing(text):
    found = explain(text, "--check-donations", status=1)
    (donation,) = found["useless_donations"]
    assert (donation["argument"], donation["bytes"]) == ("x", MIB)
    assert "does not read that operand element by element" in donation["cause"]
    (copy,) = found["copies"]
    assert copy["cause"] in donation["cause"]


def test_a_later_reader_is_named():
    text = module(
        "x = f32[64,64] parameter(0)\na = f32[64,64] negate(x)\n"
        f"b = f32[64,64] dot(x, a), {DOT}\nc = f32[64,64] copy(a)\n"
        "ROOT t = (f32[64,64], f32[64,64]) tuple(c, b)",
        header=", input_output_alias={ {0}: (0, {}) }",
    )
    (donation,) = explain(text)["useless_donations"]
    assert "'a' would overwrite 'x', which 'b' reads later" in donation["cause"]


def test_a_donor_without_an_output():
    entry = "x = f32[256] parameter(0)\nROOT y = {}[256] convert(x)"
    header = ", buffer_donor={ (0, {}) }"
    (donation,) = explain(module(entry.format("bf16"), header=header))["useless_donations"]
    assert "no output of that size" in donation["cause"]
    assert not explain(module(entry.format("s32"), header=header))["useless_donations"]


def test_a_useful_donation_passes():
    assert not explain(DATA / "update_donated.hlo", "--check-donations")["useless_donations"]


@pytest.mark.parametrize(
    ("before", "change", "after"),
    [("update", "donate", "update_donated"), ("converted", "convert", "converted_ahead")],
)
def test_a_saving_is_that_of_the_recompiled_program(before, change, after):
    advice = advice_for(explain(DATA / f"{before}.hlo"), change)[0]
    totals = [total((DATA / f"{name}.hlo").read_text()) for name in (before, after)]
    assert advice["saved_bytes"] == totals[0] - totals[1] > 0
    assert [argument["name"] for argument in advice["arguments"]] == ["weights"]


def test_savings_of_order_and_recomputation_are_those_of_the_plans(example):
    found, text = explain(example), example.read_text()
    assert_adds_up(found)
    (order,) = advice_for(found, "order")
    assert order["saved_bytes"] == total(text) - total(text, "--schedule=best")
    (recompute,) = advice_for(found, "recompute")
    assert "jax.checkpoint around dump_train_step.py:" in recompute["text"]
    assert recompute["total_bytes"] == found["curve"][-1]["total_bytes"] < order["total_bytes"]
    for point in found["curve"][1:]:
        options = f"--recompute={point['recompute_percent']}", f"--effort={point['effort']}"
        assert point["total_bytes"] == total(text, *options)
        assert point["slowdown_percent"] <= point["recompute_percent"]


def test_an_argument_that_is_also_needed_as_it_is_stays_unconverted():
    text = module(
        "w = bf16[64,64] parameter(0)\nc = f32[64,64] convert(w)\n"
        f"ROOT d = f32[64,64] dot(c, w), {DOT}"
    )
    assert not advice_for(explain(text), "convert")
    assert advice_for(explain(text.replace("dot(c, w)", "dot(c, c)")), "convert")


def test_a_limit_says_what_would_fit():
    done = berth("explain", DATA / "update.hlo", "--memory-limit=2MiB", status=1)
    assert "1.00 MiB over the limit" in done.stdout and "(then it fits)" in done.stdout
    berth("explain", DATA / "update.hlo", "--memory-limit=3MiB")


def test_one_value():
    text = module(
        "x = f32[64,64] parameter(0)\na = f32[64,64] negate(x)\nb = f32[64,64] abs(a)\n"
        f"c = f32[64,64] dot(a, b), {DOT}\nROOT d = f32[64,64] negate(c)"
    )
    stories = {name: explain(text, "--value", f"%{name}") for name in "abcd"}
    causes = {name: story["operands"][0]["cause"] for name, story in stories.items()}
    assert "not donated" in causes["a"] and "'c' reads the operand later" in causes["b"]
    assert "element by element" in causes["c"]
    assert (stories["a"]["first_step"], stories["a"]["last_step"]) == (1, 3)
    plan = Plan(text)
    for name, story in stories.items():
        expected = {other for other in "abcd" if plan.place(other) == plan.place(name)} - {name}
        assert {sharer["name"] for sharer in story["sharers"]} == expected
    assert "a: not reused" in berth("explain", "-", "--value=c", input=text).stdout
    assert "no value 'e'" in berth("explain", "-", "--value=e", input=text, status=2).stderr


def test_names_stay_text(tmp_path):
    text = hostile_module()
    found = explain(text)
    assert found["peak"]["lines"][0]["key"] == f"{HOSTILE_SHOWN}:3"
    assert found["peak"]["given"][0]["argument"] == HOSTILE_SHOWN
    for options in (["--top=all"], ["--group-by=operation"], ["--value=y"]):
        shown = berth("explain", "-", *options, input=text).stdout
        assert "\\x1b[2J" in shown and "\x1b" not in shown
    assert "\x1b" not in berth("plan", "-", "--memory-limit=1", input=text, status=1).stderr
    assert "\\x1b[2J" in berth("explain", tmp_path / "\x1b[2J", status=2).stderr


def on_a_terminal(**environment):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    command = [BERTH, "explain", DATA / "update.hlo"]
    subprocess.run(command, stdout=theirs, env=environment, check=True)
    shown = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    return shown


def test_colour_is_for_terminals():
    assert b"\x1b[1m" in on_a_terminal()
    assert b"\x1b" not in on_a_terminal(NO_COLOR="1")
    plain = berth("explain", DATA / "update.hlo").stdout
    coloured = berth("explain", DATA / "update.hlo", "--color=always").stdout
    assert plain != coloured and re.sub("\x1b\\[\\d+m", "", coloured) == plain


def test_threads_change_nothing():
    assert explain(DATA / "scan.hlo", "--threads=1") == explain(DATA / "scan.hlo", "--threads=3")


def test_a_failure_leaves_no_page(tmp_path):
    berth("explain", DATA / "update.hlo", "--value=none", "--html", tmp_path / "a.html", status=2)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("options", ["", "--target=gpu --schedule=keep", "--fast-memory=400"])
def test_random_programs_add_up(options, tmp_path):
    for seed in range(8):
        text = random_module(seed, steps=3 + seed % 11, depth=seed % 4)
        assert_adds_up(explain(text, "--effort=0", *options.split(), "--html", tmp_path / "page"))


def with_donations(text, arguments):
    pairs = ", ".join(
        f"{{{','.join(map(str, each['output']))}}}: ({each['parameter']}, {{}})"
        for each in arguments
    )
    if "input_output_alias={" in text:
        return text.replace("input_output_alias={", f"input_output_alias={{ {pairs},", 1)
    return text.replace(
        "is_scheduled=true", f"is_scheduled=true, input_output_alias={{{pairs}}}", 1
    )


@pytest.mark.parametrize("path", shared_files("corpus/cases/*/module.hlo"))
def test_corpus(path):
    found = explain(path, "--effort=0")
    assert_adds_up(found)
    for advice in advice_for(found, "donate")[:1]:
        text = with_donations(path.read_text(), advice["arguments"])
        made = json.loads(berth("plan", "-", "--effort=0", "--json=-", input=text).stdout)
        assert made["summary"]["total_bytes"] == advice["total_bytes"]


@pytest.mark.parametrize("name", ["llama3_8b_decode", "gemma4_2b_infer"])
def test_converted_weights_are_the_first_advice(shared, name):
    found = explain(shared / "corpus/cases" / name / "module.hlo", "--effort=0")
    assert found["peak"]["lines"][0]["key"] == "(made from arguments)"
    assert advice_for(found, "convert")[0]["saved_bytes"] > found["summary"]["total_bytes"] / 4
