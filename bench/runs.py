"""Running the command for the benchmarks of `berth plan`."""

import csv
import json
import os
import resource
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class Run(NamedTuple):
    seconds: float  # CPU time of the whole process.
    peak_bytes: int
    summary: dict[str, float]
    stopped: bool = False  # By the limit on its time.


def timed(*command: str | Path, most_seconds: int = 0) -> Run:
    """An answer of no or undecided counts as a result."""
    with tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        if most_seconds:
            resource.prlimit(child.pid, resource.RLIMIT_CPU, (most_seconds, most_seconds))
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        stopped = most_seconds > 0 and child.returncode == -signal.SIGKILL
        if child.returncode not in (0, 1, 3) and not stopped:
            errors.seek(0)
            raise RuntimeError(f"{command} failed: {errors.read().decode()}")
    return Run(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, {}, stopped)


def plan(berth: str, module: Path, *options: str) -> Run:
    with tempfile.NamedTemporaryFile() as output:
        run = timed(berth, "plan", module, *options, "--json", output.name)
        return run._replace(summary=json.loads(Path(output.name).read_text())["summary"])


def corpus(shared: Path) -> Iterator[tuple[Path, dict[str, str]]]:
    """Each module, with XLA's figures for it."""
    tables = [
        csv.DictReader((shared / "corpus" / name).read_text().splitlines())
        for name in ("index.csv", "working-bytes.csv")
    ]
    for figures, working in zip(*tables, strict=True):
        yield shared / "corpus/cases" / figures["name"] / "module.hlo", figures | working
