"""Fixtures for tests of the command. BERTH names it; BERTH_SHARED names the corpus folder."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BERTH = Path(os.environ.get("BERTH", ROOT / "build/berth")).resolve()
SHARED = Path(os.environ["BERTH_SHARED"]).resolve() if os.environ.get("BERTH_SHARED") else None


def shared_files(pattern):
    """Parameters for a test over files of the corpus: one skipped case if there is none."""
    if SHARED is None:
        return [pytest.param(None, marks=pytest.mark.skip(reason="BERTH_SHARED is not set"))]
    paths = sorted(SHARED.glob(pattern))
    assert paths, f"nothing matches {pattern} in {SHARED}"
    return [pytest.param(path, id="/".join(path.parts[-2:])) for path in paths]


def berth(*arguments, status=0, **options):
    """Run the command and require this exit status (None: any that is not a crash)."""
    done = subprocess.run(
        [BERTH, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode in ((0, 1, 2, 3) if status is None else (status,)), done.stderr
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    return done


def run(*command, **environment):
    """Run another program, which must succeed, and return its output."""
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Where the build under test has been installed."""
    if "BERTH_SANITIZE:STRING=\n" not in (BERTH.parent / "CMakeCache.txt").read_text():
        pytest.skip("a sanitized library is not for installing")
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BERTH.parent, "--prefix", folder)
    return folder


@pytest.fixture(scope="session")
def shared():
    if SHARED is None:
        pytest.skip("BERTH_SHARED is not set")
    return SHARED


@pytest.fixture(scope="session")
def tool(shared):
    """Imports one of the corpus's outside checkers by name."""
    sys.path.append(str(shared / "tools"))
    return importlib.import_module


@pytest.fixture(scope="session")
def example():
    return ROOT / "examples/train_step.hlo"
