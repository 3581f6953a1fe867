"""The manual's examples run, and its options and links exist.

The blocks of a page run in turn, in one folder that has examples/ and build/:
- `sh`, `python` and `c` must succeed, and print what a `text` block right after them shows;
- in `console`, each `$` line must print what follows it, and may end in `# exits N`.
In shown output, `...` stands for any text. `<!-- not run: REASON -->` excuses the next block.
"""

import doctest
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BERTH, ROOT, berth

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(
    r"(^<!-- not run: .*\n)?^```(\w*)\n((?s:.*?))^```\n(?:\n```text\n((?s:.*?))^```)?", re.M
)
COMPILE = (
    "cc -std=c23 -Wall -Werror -Wno-unused block.c $(pkg-config --cflags --libs berth) -o block"
)
COMMANDS = ["plan", "explain", "diff", "pack", "check"]
OPTION = r"(?<![\w-])--[a-z][\w-]*"


def examples(page):
    """Each example as (files to write, command, exit status, shown output or None)."""
    for excused, language, code, shown in (found.groups() for found in BLOCK.finditer(page)):
        if excused or language in ("cmake", "csv", "json"):
            continue
        if language == "console":
            for command, output in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", code, re.M):
                yield {}, command, int(command.partition("# exits ")[2] or 0), output
        elif language == "python":
            yield {"block.py": code}, "python block.py", 0, shown
        elif language == "c":
            program = f"#include <berth.h>\n#include <stdio.h>\nint main(void) {{\n{code}}}\n"
            yield {"block.c": program}, f"{COMPILE}\n./block", 0, shown
        else:
            assert language == "sh", f"a block of unknown language: {code}"
            yield {}, code, 0, shown


def run_page(page, prefix, folder):
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / "build").symlink_to(BERTH.parent)
    libraries = next(prefix.rglob("libberth.so")).parent
    environment = os.environ | {
        "PATH": f"{prefix}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{libraries}/pkgconfig",
        "LD_LIBRARY_PATH": str(libraries),
        "XLA_FLAGS": "",
    }
    for files, command, status, shown in examples(page):
        for name, text in files.items():
            (folder / name).write_text(text)
        shell = ["bash", "-eo", "pipefail", "-c", f"exec 2>&1\n{command}"]
        done = subprocess.run(shell, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True)
        report = f"{command}\nexited {done.returncode} and printed:\n{done.stdout}"
        assert done.returncode == status, report
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert shown is None or doctest.OutputChecker().check_output(shown, done.stdout, flags), (
            report
        )


@pytest.mark.parametrize(
    "path", [p for p in PAGES if "benchmarks" not in p.name], ids=lambda p: p.name
)
def test_the_examples_run(path, prefix, tmp_path):
    page = path.read_text()
    if "```python" in page and not all(map(importlib.util.find_spec, ["berth", "jax"])):
        pytest.skip("it needs the Python package with JAX; .ci/python runs it")
    run_page(page, prefix, tmp_path)


@pytest.mark.parametrize(
    "page",
    [
        "```sh\nberth plan missing.hlo\ntrue\n```\n",
        "```console\n$ berth pack examples/buffers.csv\noptimal: height 1, ...\n```\n",
        "```console\n$ berth --version  # exits 1\nberth ...\n```\n",
        '```c\nputs("a");\n```\n\n```text\nb\n```\n',
        "```c\nberth_sail();\n```\n",
        "```python\nraise SystemExit(1)\n```\n",
        "```shell\ntrue\n```\n",
    ],
)
def test_a_wrong_example_is_caught(page, prefix, tmp_path):
    with pytest.raises(AssertionError):
        run_page(page, prefix, tmp_path)


def test_the_benchmarks_name_scripts_that_exist():
    named = {name for path in PAGES for name in re.findall(r"bench/\w+\.py", path.read_text())}
    assert named and [name for name in named if not (ROOT / name).exists()] == []


def test_the_plan_in_the_formats_page_is_valid(tmp_path):
    plan = re.search(r"```json\n(.*?)```", (ROOT / "docs/formats.md").read_text(), re.S)[1]
    (tmp_path / "m.hlo").write_text("main { p = f32[256] parameter(0) n = f32[256] negate(p) }")
    assert "1024 working" in berth("check", tmp_path / "m.hlo", "-", input=plan).stdout


def test_the_parser_the_help_and_the_manual_have_the_same_options():
    sources = "".join(path.read_text() for path in ROOT.glob("src/cli/*"))
    parsed = {f"--{name}" for name in re.findall(r'\{"([\w-]+)", \w+_argument', sources)}
    helped = "".join(berth(command, "--help").stdout for command in COMMANDS)
    assert set(re.findall(OPTION, helped)) - {"--xla_dump_to"} == parsed

    reference = "".join(
        (ROOT / f"docs/{name}.md").read_text() for name in ("commands", "fast-memory")
    )
    listed = "".join(re.findall(r"^\| (`--.*?) \|", reference, re.M))
    assert set(re.findall(OPTION, listed)) == parsed - {"--help"}

    for path in PAGES:
        quoted = " ".join(re.findall(r"`(?:berth \w+ [^`\n]*)?--[^`\n]*`", path.read_text()))
        named = {name for name in re.findall(OPTION, quoted) if not name.startswith("--xla_")}
        assert "benchmarks" in path.name or named <= parsed | {"--version"}, path.name


@pytest.mark.parametrize("path", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", path.read_text()):
        target = path.parent / name if name else path
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
            ]
