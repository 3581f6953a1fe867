"""berth diff."""

import json
import re

import pytest
from conftest import berth
from explained import DATA, HOSTILE_SHOWN, hostile_module, line_marked

NARROW, WIDE = DATA / "activation.hlo", DATA / "activation_wider.hlo"
MIB = 1 << 20
GROWN = {"before_bytes": 2 * MIB, "after_bytes": 8 * MIB}


def diff(*arguments, **options):
    return json.loads(berth("diff", *arguments, "--json", **options).stdout)


def saved(folder, name, *command):
    path = folder / name
    path.write_text(berth(*command).stdout)
    return path


def test_the_line_that_grew(tmp_path):
    line = line_marked("the largest activation")
    found = diff(NARROW, WIDE)
    assert found["lines"] == [{"key": line, **GROWN}]
    assert re.search(rf"-6\.00 MiB  {line}", berth("diff", WIDE, NARROW).stdout)
    budget = diff(saved(tmp_path, "budget.json", "explain", NARROW, "--json"), WIDE)
    assert (budget["lines"], budget["totals"]) == (found["lines"], found["totals"])


def test_a_dump_folder(tmp_path):
    (tmp_path / "module_0.cpu_after_optimizations.txt").write_text(WIDE.read_text())
    assert diff(NARROW, tmp_path) == diff(NARROW, WIDE)


def test_renumbering_and_moved_lines_change_nothing():
    text = (DATA / "scan.hlo").read_text()
    text = re.sub(r"(%[\w.-]+\.)(\d+)", lambda m: f"{m[1]}{int(m[2]) + 1000}", text)
    text = re.sub(r" line=(\d+)", lambda m: f" line={int(m[1]) + 1}", text)
    found = diff(DATA / "scan.hlo", "-", input=text)
    assert found["lines"] == found["operations"] == found["names"] == []
    assert "lines only moved" in berth("diff", DATA / "scan.hlo", "-", input=text).stdout


def test_two_plans(tmp_path):
    plans = [saved(tmp_path, path.name, "plan", path, "--json=-") for path in (NARROW, WIDE)]
    found, of_modules = diff(*plans), diff(NARROW, WIDE)
    assert found["lines"] is None and found["totals"] == of_modules["totals"]
    assert found["names"] == of_modules["names"] and found["names"][0]["key"] == "ynn_fusion"


@pytest.mark.parametrize(
    ("option", "status"),
    [
        ("--max-growth=7.5MiB", 0),
        ("--max-growth=7.4MiB", 1),
        ("--max-growth=261%", 0),
        ("--max-growth=260%", 1),
        ("--max-growth=0", 1),
        ("--max-growth=-1%", 2),
        ("--memory-limit=10MiB", 1),
    ],
)
def test_thresholds(option, status):
    berth("diff", NARROW, WIDE, option, status=status)
    berth("diff", WIDE, NARROW, option, status=2 if status == 2 else 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "<stdin>:1:1: error: bad JSON"),
        ("{}", "not the JSON of"),
        ('{"format": "berth-plan", "version": 9}', "version 1"),
        ('{"format": "berth-plan", "version": 1}', "summary.parameter_bytes"),
    ],
)
def test_bad_json(text, cause):
    assert cause in berth("diff", NARROW, "-", input=text, status=2).stderr


def test_names_stay_text():
    assert HOSTILE_SHOWN in berth("diff", NARROW, "-", input=hostile_module()).stdout
    found = json.loads(berth("explain", NARROW, "--json").stdout)
    found["peak"]["lines"][0]["key"] = "\x1b[2J"
    shown = berth("diff", NARROW, "-", input=json.dumps(found)).stdout
    assert "\\x1b[2J" in shown and "\x1b" not in shown
