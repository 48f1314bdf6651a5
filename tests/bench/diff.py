"""Times the structural diff of large models against renamed, reordered and edited copies."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/oracle"))

import random_edits  # noqa: E402

EDITS = 20
ROUNDS = 5


def best_times(command: list[str]) -> tuple[float, float, bytes]:
    """The least wall-clock and CPU seconds of several runs, and what the command printed."""
    walls, cpus = [], []
    for _ in range(ROUNDS):
        start, before = time.perf_counter(), os.times()
        output = subprocess.run(command, stdout=subprocess.PIPE).stdout
        walls.append(time.perf_counter() - start)
        cpus.append(sum(os.times()[2:4]) - sum(before[2:4]))
    return min(walls), min(cpus), output


def main() -> None:
    large = Path(os.environ.get("FLATLENS_SHARED", ROOT.parent / "shared")) / "corpus/large"
    print("| Model | Operators | Changes besides names | Exactly the edits | Wall s | CPU s |")
    print("|---|--:|--:|---|--:|--:|")
    for name in ("llm_2k", "unrolled_5k", "llm_20k"):
        with tempfile.TemporaryDirectory() as folder:
            original = large / f"{name}.tflite"
            model = random_edits.load(original)
            editor = random_edits.Editor(model, 1)
            editor.edit(EDITS)
            expected = editor.disguise()
            edited = random_edits.save(model, Path(folder) / "edited.tflite")
            wall, cpu, output = best_times([str(ROOT / "build/flatlens"), "diff", str(original), str(edited), "--json"])
        report = json.loads(output)
        found = random_edits.found_changes(report)
        exact = "yes" if found == expected else "no"
        print(f"| {name} | {report['a']['operators']:,} | {len(found)} | {exact} | {wall:.2f} | {cpu:.2f} |")


if __name__ == "__main__":
    main()
