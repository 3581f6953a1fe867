"""A full disk, a closed pipe or a signal leaves every file as it was, and no exit status 0."""

import os
import random
import resource
import signal
import subprocess
import time

import pytest
from conftest import BERTH, ROOT, berth

MODULE, PLAN = (f"{ROOT}/tests/data/plan_v1.{kind}" for kind in ("hlo", "json"))
TABLE = f"{ROOT}/examples/buffers.csv"
PLAN_OUTPUTS = ("json", "hlo", "buffer-info", "intervals", "html", "trace")
# Each ends with an option that takes a file.
WRITERS = [
    *(["plan", MODULE, f"--{output}"] for output in PLAN_OUTPUTS),
    ["pack", TABLE, "--output"],
    ["pack", TABLE, "--html"],
    ["explain", MODULE, "--html"],
]
PRINTERS = [
    *([*writer, path] for writer in WRITERS for path in ("-", "out")),
    ["check", MODULE, PLAN],
    ["explain", MODULE, "--json"],
    ["explain", MODULE, "--value", "v4"],
    ["diff", MODULE, MODULE],
    ["diff", PLAN, PLAN, "--json"],
    ["plan", "--help"],
    ["--version"],
]


def label(command):
    return " ".join(map(os.path.basename, command))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "out").write_text("old")
    return tmp_path


def is_untouched(folder):
    return {path.name: path.read_text() for path in folder.iterdir()} == {"out": "old"}


def limit_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))


@pytest.mark.parametrize("writer", WRITERS, ids=label)
def test_a_full_disk(writer, folder):
    assert "No space left" in berth(*writer, "/dev/full", status=2).stderr
    for path in ("out", "new"):
        done = berth(*writer, path, cwd=folder, preexec_fn=limit_files, status=2)
        assert f"cannot write {path}: File too large" in done.stderr
    assert is_untouched(folder)


@pytest.mark.parametrize("paths", [("out", "/dev/full"), ("/dev/full", "out")])
@pytest.mark.parametrize("writer", [WRITERS[0], WRITERS[-3]], ids=label)
def test_one_failed_output_stops_the_other(writer, paths, folder):
    berth(*writer, paths[0], "--html", paths[1], cwd=folder, status=2)
    assert is_untouched(folder)


def fill(stream):
    os.dup2(os.open("/dev/full", os.O_WRONLY), stream)


def lose_reader(stream):
    reader, writer = os.pipe()
    os.close(reader)
    os.dup2(writer, stream)


@pytest.mark.parametrize("spoil", [fill, lose_reader, os.close])
@pytest.mark.parametrize("command", PRINTERS, ids=label)
def test_a_standard_output_that_fails(command, spoil, folder):
    done = berth(*command, cwd=folder, preexec_fn=lambda: spoil(1), status=2)
    assert done.stderr.count("cannot write") == 1
    assert is_untouched(folder)


@pytest.mark.parametrize("spoil", [fill, os.close])
@pytest.mark.parametrize("writer", [WRITERS[0], WRITERS[-3]], ids=label)
def test_a_summary_that_cannot_go_to_standard_error(writer, spoil, folder):
    berth(*writer, "-", "--html", "out", cwd=folder, preexec_fn=lambda: spoil(2), status=2)
    assert is_untouched(folder)


@pytest.fixture(scope="module")
def searches(tmp_path_factory):
    """Commands whose search goes on until it is stopped."""
    draw, table = random.Random(0), tmp_path_factory.mktemp("hard") / "problem.csv"
    rows = [
        (i, draw.randrange(20), draw.randint(1, 99), draw.choice((3, 5, 7))) for i in range(300)
    ]
    lines = [f"{i},{lower},{lower + 9},{size},{alignment}" for i, lower, size, alignment in rows]
    table.write_text("\n".join(["id,lower,upper,size,alignment", *lines]))
    module = [ROOT / "examples/train_step.hlo", "--recompute=35"]
    return {
        "plan": ["plan", *module, "--json=out", "--hlo=hlo"],
        "pack": ["pack", table, "--output=out", "--html=page"],
        "explain": ["explain", *module, "--html=out"],
    }


def stop(command, folder, *signals, **options):
    """Sends signals once the outputs are open, and returns the exit status."""
    arguments = [BERTH, *command, "--time-limit=5min", "--threads=2"]
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL, **options) as running:
        while len(os.listdir(f"/proc/{running.pid}/task")) < 2:
            assert running.poll() is None
            time.sleep(0.005)
        assert not is_untouched(folder)
        for number in signals:
            running.send_signal(number)
    return running.returncode


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGALRM])
@pytest.mark.parametrize("command", ["plan", "pack", "explain"])
def test_a_signal(command, number, searches, folder):
    assert stop(searches[command], folder, number) == -number
    assert is_untouched(folder)


def test_nohup_is_honoured(searches, folder):
    def ignore():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    status = stop(searches["pack"], folder, signal.SIGHUP, signal.SIGTERM, preexec_fn=ignore)
    assert status == -signal.SIGTERM


def heed_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_ctrl_c_writes_a_whole_plan_or_nothing(searches, folder):
    for command in ("explain", "plan"):
        assert is_untouched(folder)
        status = stop(searches[command], folder, signal.SIGINT, preexec_fn=heed_interrupts)
        assert status == -signal.SIGINT
    assert sorted(os.listdir(folder)) == ["hlo", "out"]
    berth("check", "hlo", "out", cwd=folder)
