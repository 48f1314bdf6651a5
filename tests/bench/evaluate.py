"""Scoring the 400 pictures as a whole process, beside accuracy.py on LiteRT, and the memory for many samples."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

SHARED = Path(os.environ["FLATLENS_SHARED"])
DATA = SHARED / "corpus/accuracy"
ROUNDS = 7


def measured(*command: str | Path) -> tuple[float, float]:
    """Seconds, and the peak in MiB. GNU time starts it, so that this script's own memory is not counted."""
    start = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f%M", *command], capture_output=True, text=True, check=True)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024


def main() -> None:
    for model in DATA / "mobilenet_v2.tflite", DATA / "mobilenet_v3_small.tflite":
        ours: list[str | Path] = [
            "build/flatlens",
            "eval",
            model,
            "-i",
            DATA / "pictures/test",
            "--std=255",
            "--target=litert-host",
        ]
        theirs: list[str | Path] = [sys.executable, SHARED / "accept/accuracy.py", "score", DATA / "pictures", model]
        rounds = [(measured(*ours)[0], measured(*theirs)[0]) for _ in range(ROUNDS)]
        least, peer = (min(times) for times in zip(*rounds, strict=True))
        print(f"{model.stem}: {least:.2f} s, accuracy.py {peer:.2f} s, ratio {least / peer:.2f}")
    with tempfile.TemporaryDirectory() as folder:
        for thousands in 10, 100:
            for name in "samples", "labels":
                np.save(f"{folder}/{name}.npy", np.concatenate([np.load(DATA / f"keywords/{name}.npy")] * thousands))
            model = SHARED / "corpus/real/mlperf-tiny/kws_ref_model.tflite"
            seconds, peak = measured(
                "build/flatlens", "eval", model, "-i", f"{folder}/samples.npy", "--truth", f"{folder}/labels.npy"
            )
            print(f"{thousands},000 keywords: {seconds:.2f} s, {peak:.1f} MiB")


if __name__ == "__main__":
    main()
