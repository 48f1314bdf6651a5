"""SmolLM2 and MiniLM beside LiteRT with XNNPACK: language.py FOLDER, with what make_language_models.py wrote there."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROUNDS = 3
TOKENS = 33
# Two prefills of 128, of which the second needs no preparing.
PROMPT = "word" + " word" * 256


def litert_times(path: str, threads: int, launched: float) -> None:
    """Prints milliseconds to the first token, for a prefill and for a step. The runtime keeps the caches."""
    from ai_edge_litert.interpreter import Interpreter

    machine = Interpreter(model_path=path, num_threads=threads)
    times: dict[str, list[float]] = {}
    for key in machine.get_signature_list().keys() & {"serving_default"} or ["prefill_128", "decode"]:
        runner = machine.get_signature_runner(key)
        index, wrapper = runner._subgraph_index, machine._interpreter
        wrapper.AllocateTensors(index)
        for detail in runner.get_input_details().values():
            wrapper.SetTensor(
                detail["index"], np.full(detail["shape"], key == "serving_default", detail["dtype"]), index
            )
        for count in range(2 if key.startswith("prefill") else TOKENS):
            start = time.perf_counter()
            wrapper.Invoke(index)
            times.setdefault(key, []).append(1000 * (time.perf_counter() - start))
            if key == "decode" and count == 0:
                times["first"] = [1000 * (time.time() - launched)]
    print(json.dumps({key: float(np.median(each[1:] or each)) for key, each in times.items()}))


def timed(*command: object) -> tuple[dict[str, float], float, float]:
    """Its JSON, milliseconds, and peak MB."""
    start = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f%M", *map(str, command)], capture_output=True, text=True, check=True)
    return json.loads(done.stdout), 1000 * (time.perf_counter() - start), int(done.stderr.split()[-1]) * 1024 / 1e6


def theirs(path: Path, threads: int) -> dict[str, float]:
    runs = [
        timed(sys.executable, __file__, path, f"--peer={threads}", f"--launched={time.time()}") for _ in range(ROUNDS)
    ]
    return {key: min(run[0][key] for run in runs) for key in runs[0][0]} | {"peak": runs[0][2]}


def ours(folder: Path, path: Path, threads: int) -> dict[str, float]:
    command = [
        "build/flatlens_without_qt",
        "generate",
        path,
        "--tokenizer",
        folder / "decoder",
        "--raw",
        "--json",
        f"--threads={threads}",
    ]
    runs = [timed(*command, "--prompt", PROMPT, f"--tokens={TOKENS}") for _ in range(ROUNDS)]
    prefill = timed(
        "build/flatlens_without_qt",
        "run",
        path,
        "--signature=prefill_128",
        "--tokenizer",
        folder / "decoder",
        "--text=word",
        "--repeat=6",
        "--json",
        f"--threads={threads}",
    )
    return {
        "first": min(timed(*command, "--prompt", PROMPT, "--tokens=1")[1] for _ in range(ROUNDS)),
        "prefill_128": float(np.min(prefill[0]["invoke_ms"])),
        "decode": min(float(np.median(run[0]["decode_ms"])) for run in runs),
        "peak": runs[0][2],
    }


def check_answers(folder: Path) -> None:
    prompts = json.loads((folder / "greedy.json").read_text())
    answers = [
        timed("build/flatlens_without_qt", "generate", folder / "float.litertlm", "--prompt", prompt, "--tokens=32", "--json")[0]
        for prompt in prompts
    ]
    equal = sum(
        [answer["prompt_tokens"], answer["tokens"]] == tokens
        for answer, tokens in zip(answers, prompts.values(), strict=True)
    )
    with tempfile.TemporaryDirectory() as scratch:
        errors = []
        for text, expected in zip(prompts, np.load(folder / "embeddings.npy"), strict=True):
            timed(
                "build/flatlens_without_qt",
                "run",
                folder / "minilm.tflite",
                "--tokenizer",
                folder / "encoder",
                "--text",
                text,
                "--json",
                "-o",
                f"{scratch}/out.npz",
            )
            errors.append(np.abs(next(iter(np.load(f"{scratch}/out.npz").values())) - expected).max())
    print(
        f"{equal} of {len(prompts)} answers equal those of transformers; "
        f"the embeddings differ by at most {max(errors):.1e}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", type=int)
    parser.add_argument("--launched", type=float)
    arguments = parser.parse_args()
    folder = arguments.folder
    if arguments.peer:
        return litert_times(str(folder), arguments.peer, arguments.launched)
    check_answers(folder)
    for threads in 1, 2:
        for name in "int8", "int4":
            path = folder / f"{name}.tflite"
            own, peer = ours(folder, path, threads), theirs(path, threads)
            cells = " | ".join(
                f"{own[key]:.1f} / {peer[key]:.1f} = {own[key] / peer[key]:.2f}"
                for key in ("decode", "prefill_128", "first", "peak")
            )
            print(
                f"| {name} | {threads} | {cells} | {path.stat().st_size / own['decode'] / 1e6:.0f} GB/s |", flush=True
            )
        encoder = folder / "minilm.tflite"
        run = timed(
            "build/flatlens_without_qt",
            "run",
            encoder,
            "--tokenizer",
            folder / "encoder",
            "--text",
            PROMPT[:620],
            "--repeat=33",
            "--json",
            f"--threads={threads}",
        )[0]
        own_time, peer_time = float(np.median(run["invoke_ms"])), theirs(encoder, threads)["serving_default"]
        print(f"| MiniLM | {threads} | {own_time:.1f} / {peer_time:.1f} = {own_time / peer_time:.2f} |", flush=True)
    return None


if __name__ == "__main__":
    main()
