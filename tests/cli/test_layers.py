"""Includes run one way, in the order of the table in docs/architecture.md."""

import re

import pytest
from conftest import ROOT

TABLE = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
LAYERS = re.findall(r"`(\w+)`", " ".join(TABLE))
# The verifier must not share the planner's mistakes. It takes only the packer's problem.
PLANNING = r"(assign|copies|schedule|recompute|tier)/|pack/(?!problem)|program/timeline|hlo/lower"


def faults(folder, source):
    """The includes of a file of src/FOLDER that break a rule."""
    later = LAYERS[LAYERS.index(folder) + 1 :]
    for name in re.findall(r'^\s*#\s*include\s*["<](.*)[">]', source, re.MULTILINE):
        if (
            name.partition("/")[0] in ("..", *(LAYERS if folder == "cli" else later))
            or (name == "jansson.h" and "formats" in later)
            or (folder == "verify" and re.match(PLANNING, name))
        ):
            yield name


def test_the_sources_keep_to_the_layers():
    assert sorted(LAYERS) == sorted(path.name for path in ROOT.glob("src/*"))
    found = [
        f"{path.relative_to(ROOT)} includes {name}"
        for path in ROOT.glob("src/*/*.[ch]")
        for name in faults(path.parent.name, path.read_text())
    ]
    assert found == []


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("pack", "program/program.h"),
        ("base", "../pack/pack.h"),
        ("cli", "base/arena.h"),
        ("schedule", "jansson.h"),
        ("verify", "assign/assign.h"),
        ("verify", "hlo/lower.h"),
        ("verify", "api/plan.h"),
    ],
)
def test_a_wrong_include_is_found(folder, name):
    assert list(faults(folder, f'#include "berth.h"\n#include "{name}"\n')) == [name]
