"""The time of one invocation on each target, as a multiple of that on `reference`. The best round counts."""

import json
import os
import subprocess
from pathlib import Path

TARGETS = ["reference", "micro", "micro-cmsis-nn", "micro-host", "litert", "litert-host"]
MODELS = [
    "mobilenet_v2_quantized_1x3x224x224",
    "vww_96_int8",
    "vww_96_float",
    "kws_ref_model",
    "pretrainedResnet_quant",
    "*deeplabv3*",
    "*coco_ssd*",
]
ROUNDS = 12


def milliseconds(model: Path, target: str) -> float | None:
    command = [
        "build/flatlens",
        "run",
        str(model),
        "--random=1",
        "--repeat=20",
        "--threads=1",
        "--json",
        "--target",
        target,
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    return None if done.returncode else min(json.loads(done.stdout)["invoke_ms"])


def main() -> None:
    corpus = Path(os.environ["FLATLENS_SHARED"], "corpus/real")
    print("| Model | `reference`, ms |", " | ".join(f"`{target}`" for target in TARGETS[1:]), "|")
    for pattern in MODELS:
        model = min(corpus.rglob(f"{pattern}.tflite"))
        rounds = [[milliseconds(model, target) for target in TARGETS] for _ in range(ROUNDS)]
        first, *others = (min(filter(None, times), default=0.0) for times in zip(*rounds, strict=True))
        ratios = (f"{time / first:.2f}" if time else "refused" for time in others)
        print(f"| {model.stem} | {first:.2f} |", " | ".join(ratios), "|")


if __name__ == "__main__":
    main()
