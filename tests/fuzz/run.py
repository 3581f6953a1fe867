"""Runs the fuzz targets of a build that was configured with -DBERTH_FUZZ=ON.

Each keeps its corpus and its findings under BUILD/fuzz. Arguments such as -max_total_time=600 go
to libFuzzer.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "cli"))
from random_hlo import random_module  # noqa: E402

MAX_SIZE = 8192
OPTIONS = (
    "",
    "--effort=0",
    "--target=gpu --schedule=best",
    "--target=tpu --fast-memory=2048 --flops=1e10",
    "--fast-memory=512 --tiering=greedy --flops=1e10",
    "--recompute=50",
    "--schedule=bfs --memory-limit=1000",
)


def modules() -> Iterator[str]:
    texts = [path.read_text() for path in sorted((HERE.parent / "data").rglob("*.hlo"))]
    texts += [random_module(seed, steps=2 + seed % 6, depth=seed % 3) for seed in range(42)]
    for number, text in enumerate(texts):
        if len(text) < MAX_SIZE * 3 // 4:
            yield f"// {OPTIONS[number % len(OPTIONS)]}\n{text}"


def tables() -> Iterator[str]:
    yield (HERE.parents[1] / "examples/buffers.csv").read_text()
    yield 'buffer;start;end;size\r\n"a ""1""";0;3;8\r\nb;2;5;1.6e1\r\n'
    yield "buffer_id,buffer_name,offset,size,definition_time,end_time\n2,<2 m @0>,0,64,2,3\n"
    for seed in range(40):
        draw = random.Random(seed)
        extras = {
            "alignment": ("1", "2", "3", "8"),
            "gaps": ("", "", "{0}-{1}", "{0}-{1}@0:1"),
            "offset": ("{2}",) if seed % 2 else ("", "", "", "{2}"),
            "colocation": ("", "", "", "x", "y"),
            "wall": ("", "", "", "", "24"),
            "hint": ("", "0", "16"),
        }
        columns = draw.sample(sorted(extras), seed % 4)
        rows = [
            f"// {'--capacity=64' * (seed % 3 == 0)}",
            ",".join(["id,lower,upper,size", *columns]),
        ]
        for row in range(draw.randint(2, 4 + seed)):
            lower = draw.randrange(20)
            cells = [row, lower, lower + draw.randint(3, 9), draw.randint(1, 16)]
            cells += [
                draw.choice(extras[c]).format(lower + 1, lower + 2, 24 * row) for c in columns
            ]
            rows.append(",".join(map(str, cells)))
        yield "\n".join(rows) + "\n"


def planned(berth: Path) -> Iterator[tuple[str, str]]:
    """Each module as planned, with its plan."""
    with tempfile.NamedTemporaryFile("r") as scratch:
        for text in modules():
            command = [berth, "plan", "-", *text.splitlines()[0].split()[1:], "--effort=0"]
            command += ["--json=-", f"--hlo={scratch.name}"]
            done = subprocess.run(command, input=text, capture_output=True, text=True)
            if done.returncode == 0:
                yield Path(scratch.name).read_text(), done.stdout


def as_dump(text: str) -> str:
    """A plan in the form of XLA's -buffer-assignment.txt."""
    plan, lines = json.loads(text), ["BufferAssignment:"]
    marks = {"parameter": "parameter 0", "output": "maybe-live-out", "thread_local": "thread-local"}
    for block in plan["allocations"]:
        mark = marks.get(block["kind"], block["kind"])
        lines.append(f"allocation 0: size {block['size']}, color {block['memory_space']}, {mark}:")
        for row in plan["values"]:
            if row["allocation"] == block["id"]:
                name = f"{row['instruction']}{{{','.join(map(str, row['index']))}}}"
                lines.append(
                    f" value: <0 {name} @0> (size={row['size']},offset={row['offset']}): f32[]"
                )
    return "\n".join([*lines, "", "Total bytes used: 0\n"])


def seeds(target: str, berth: Path) -> Iterator[str]:
    if target in ("hlo", "csv"):
        yield from modules() if target == "hlo" else tables()
        return
    for module, plan in planned(berth):
        yield f"{module}\f{plan if target == 'plan' else as_dump(plan)}"
    if target == "plan":
        command = [berth, "explain", HERE.parent / "data/explain/update.hlo", "--json"]
        yield "\f" + subprocess.run(command, capture_output=True, text=True, check=True).stdout


def main() -> None:
    programs = {"hlo": "fuzz_hlo", "csv": "fuzz_csv", "plan": "fuzz_check", "dump": "fuzz_check"}
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False, add_help=False)
    parser.add_argument("build", type=Path)
    parser.add_argument("--only", choices=programs, action="append")
    arguments, flags = parser.parse_known_args()
    for target in arguments.only or programs:
        folder = arguments.build / "fuzz" / target
        (folder / "corpus").mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds(target, arguments.build / "berth")):
            if len(seed) <= MAX_SIZE:
                (folder / f"corpus/seed{number}").write_text(seed)
        print(f"== {target}", flush=True)
        command = [arguments.build / "tests/fuzz" / programs[target], folder / "corpus"]
        command += [f"-dict={HERE / target}.dict", f"-artifact_prefix={folder}/"]
        command += [f"-max_len={MAX_SIZE}", "-timeout=30", "-malloc_limit_mb=256"]
        # Entropic scheduling would take most of the time. The options' parser prints.
        command += ["-entropic=0", "-mutate_depth=3", "-close_fd_mask=2", *flags]
        if subprocess.run(command).returncode:
            sys.exit(f"The {target} target found a fault; its input is in {folder}.")


if __name__ == "__main__":
    main()
