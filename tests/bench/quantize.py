"""Quantizing on the 100 calibration pictures as a whole process, scored on the 400 others, beside the peers."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SHARED = Path(os.environ["FLATLENS_SHARED"])
PICTURES = SHARED / "corpus/accuracy/pictures"
ACCURACY = SHARED / "accept/accuracy.py"
CASES = {
    "mobilenet_v2": ["--activations=8", "--weights=4"],
    "mobilenet_v3_small": ["--activations=auto", "--activations=8"],
}


def print_row(title: str, command: list[str | Path], model: Path, result: Path) -> None:
    start = time.perf_counter()
    subprocess.run([*command, result], capture_output=True, check=True)
    seconds = time.perf_counter() - start
    lines = subprocess.check_output(
        [sys.executable, ACCURACY, "score", PICTURES, model, result], stderr=subprocess.DEVNULL
    )
    score = json.loads(lines.splitlines()[-1])
    print(
        f"| {model.stem} | {title} | {score['top1']:.2%} | {score['agreement']:.2%} "
        f"| {score['bytes']:,} | {seconds:.1f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for peer in "tensorflow", "ai-edge-quantizer":
        parser.add_argument(
            f"--{peer}", dest=peer, metavar="PYTHON", help="an interpreter that has this peer and Pillow"
        )
    peers = {peer: python for peer, python in vars(parser.parse_args()).items() if python}
    with tempfile.TemporaryDirectory() as folder:
        for name, recipes in CASES.items():
            model, result = PICTURES.with_name(f"{name}.tflite"), Path(folder) / "out.tflite"
            for flags in recipes:
                print_row(
                    f"`{flags}`",
                    ["build/flatlens", "quantize", model, "-i", PICTURES / "calibration", "--std=255", flags, "-o"],
                    model,
                    result,
                )
            for peer, python in peers.items():
                print_row(peer, [python, ACCURACY, peer, PICTURES, model], model, result)


if __name__ == "__main__":
    main()
