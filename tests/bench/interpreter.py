"""One invocation: flatlens beside LiteRT's built-in kernels and XNNPACK.

The three take turns, so that a busy spell of the machine falls on all. Each figure is the fastest invocation seen.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

ROOT = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ.get("FLATLENS_SHARED", ROOT.parent / "shared")) / "corpus" / "real"
MODELS = [
    "tflite-micro/mobilenet_v2_quantized_1x3x224x224",
    "tflite-support/mobilenet_v2_1.0_224_quant",
    "tflite-support/mobilenet_v1_0.25_224_float",
    "mediapipe-face/face_landmark",
    "coral/movenet_single_pose_lightning_ptq",
    "coral/deeplabv3_mnv2_dm05_pascal_quant",
    "mlperf-tiny/pretrainedResnet",
    "mlperf-tiny/vww_96_int8",
]


def invocations_of(model: str) -> int:
    """Twenty of a tiny model end before the processor is up to speed."""
    return 200 if model.startswith("mlperf-tiny") else 20


def flatlens_ms(model: str, threads: int) -> float:
    command = [ROOT / "build" / "flatlens", "run", CORPUS / f"{model}.tflite", "--input", CORPUS / f"{model}.in.npz"]
    command += ["--repeat", str(invocations_of(model)), "--threads", str(threads), "--json"]
    return min(json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["invoke_ms"])


def litert_ms(model: str, resolver: OpResolverType, threads: int) -> float:
    path = str(CORPUS / f"{model}.tflite")
    interpreter = Interpreter(path, num_threads=threads, experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()
    inputs = np.load(CORPUS / f"{model}.in.npz")
    times = []
    for _ in range(invocations_of(model)):
        for position, tensor in enumerate(interpreter.get_input_details()):
            interpreter.set_tensor(tensor["index"], inputs[f"input_{position}"])
        start = time.perf_counter()
        interpreter.invoke()
        times.append(1000 * (time.perf_counter() - start))
    return min(times)


def measure(model: str, threads: int) -> tuple[float, float, float]:
    built_in = litert_ms(model, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES, threads)
    return flatlens_ms(model, threads), built_in, litert_ms(model, OpResolverType.AUTO, threads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS, help="paths under corpus/real, without the extension")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()

    print("| Model | flatlens, ms | built-in, ms | XNNPACK, ms | flatlens / built-in | flatlens / XNNPACK |")
    print("|---|--:|--:|--:|--:|--:|")
    ratios = []
    for model in arguments.models:
        rounds = [measure(model, arguments.threads) for _ in range(arguments.rounds)]
        ours, built_in, xnnpack = np.min(rounds, axis=0)
        ratios.append((ours / built_in, ours / xnnpack))
        cells = [f"{ms:.3g}" for ms in (ours, built_in, xnnpack)] + [f"{ratio:.2f}" for ratio in ratios[-1]]
        print(f"| {model} | {' | '.join(cells)} |", flush=True)
    means = [f"{statistics.geometric_mean(column):.2f}" for column in zip(*ratios, strict=True)]
    print(f"| Geometric mean | | | | {' | '.join(means)} |")


if __name__ == "__main__":
    main()
