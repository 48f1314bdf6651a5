"""The debugger's moves, timed as round trips to `flatlens debug`, and a recorded run beside a plain one."""

import json
import statistics
import subprocess
import time

from interpreter import CORPUS, ROOT

MODELS = ["tflite-micro/mobilenet_v2_quantized_1x3x224x224", "tflite-support/mobilenet_v2_1.0_224_quant"]
INVOCATIONS = 100


def command(verb: str, model: str) -> list[str]:
    files = [str(CORPUS / f"{model}.tflite"), "--input", str(CORPUS / f"{model}.in.npz")]
    return [str(ROOT / "build" / "flatlens"), verb, *files, "--json"]


def measure(model: str) -> list[float]:
    with subprocess.Popen(
        command("debug", model), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as debugger:

        def timed(line: str) -> tuple[float, dict]:
            start = time.perf_counter()
            print(line, file=debugger.stdin, flush=True)
            answer = debugger.stdout.readline()
            return 1000 * (time.perf_counter() - start), json.loads(answer)

        timed("where")
        steps = [timed("step")]
        while steps[-1][1]["status"] != "finished":
            steps.append(timed("step"))
        backs = [timed("back")[0] for _ in steps]
        timed("continue")
        recorded = [timed("invoke")[0] + timed("continue")[0] for _ in range(INVOCATIONS)]
        backs += [timed("back")[0] for _ in range(5 * len(steps))]

    # The debugger uses one thread.
    flags = ["--repeat", str(INVOCATIONS + 1), "--threads", "1"]
    done = subprocess.run([*command("run", model), *flags], check=True, capture_output=True)
    plain = statistics.mean(json.loads(done.stdout)["invoke_ms"][1:])
    return [max(ms for ms, _ in steps), max(backs), plain, statistics.mean(recorded), statistics.mean(recorded) / plain]


if __name__ == "__main__":
    print("| Model | Slowest step, ms | Slowest step back, ms | Plain run, ms | Recorded run, ms | Recorded / plain |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in MODELS:
        medians = [statistics.median(column) for column in zip(*(measure(name) for _ in range(3)), strict=True)]
        print(f"| {name} | {' | '.join(f'{value:.2f}' for value in medians)} |")
