"""CPU time and memory of `berth plan` against XLA's planning time. Needs jax 0.10.2.

    python bench/plan_speed.py build/berth PATH/TO/shared

XLA is timed in this run on the corpus's JAX programs. The production modules cannot be
compiled again from their optimized text, so
XLA's recorded times stand for them, scaled by how this run compares with the record.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from runs import corpus, timed

SETTINGS = {
    "--effort 0": ("--effort", "0"),
    "--effort 0 --schedule dfs": ("--effort", "0", "--schedule", "dfs"),
    "default": (),
}


def xla_seconds(shared: Path, name: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        devices = "4" if name == "shard_map_collectives" else "1"
        tool = shared / "corpus/tools/dump_with_xla.py"
        subprocess.run(
            [sys.executable, tool, f"jax:{name}", folder, "--devices", devices], check=True
        )
        return float(json.loads(Path(folder, "xla-stats.json").read_text())["planning_seconds"])


def main() -> None:
    berth, shared = sys.argv[1], Path(sys.argv[2])
    rows = list(corpus(shared))
    live = {
        module: xla_seconds(shared, figures["name"])
        for module, figures in rows
        if figures["origin"].startswith("jax_programs")
    }
    recorded = {module: float(figures["xla_planning_seconds"]) for module, figures in rows}
    scale = sum(live.values()) / sum(recorded[module] for module in live)
    total = sum(float(figures["xla_planning_cpu_seconds"]) for _, figures in rows) * min(scale, 1)
    print(f"XLA: {sum(live.values()):.3f} s on {len(live)} programs, {scale:.2f}x the record")
    for name, options in SETTINGS.items():
        runs = {m: min(timed(berth, "plan", m, *options) for _ in range(3)) for m, _ in rows}
        ours = sum(run.seconds for run in runs.values())
        small = sum(runs[module].seconds for module in live) / sum(live.values())
        memory = max(
            run.peak_bytes / (4 * m.stat().st_size + (16 << 20)) for m, run in runs.items()
        )
        print(
            f"{name:26} {ours:.3f} s, {ours / total:.3f} of XLA's; {small:.3f} on those timed now;"
            f" memory at most {memory:.2f} of (4 x file + 16 MiB)"
        )
    empty = min(timed(berth, "--version") for _ in range(3)).seconds * len(live)
    print(f"{'--version':26} {empty / sum(live.values()):.3f} on those timed now")


if __name__ == "__main__":
    main()
