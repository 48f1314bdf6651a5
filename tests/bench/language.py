"""SmolLM2 and MiniLM beside LiteRT with XNNPACK: language.py FOLDER, with what make_language_models.py wrote there."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import timeit
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

# MiniLM's are short, and its two times are close.
ROUNDS = {"int8": 7, "int4": 7, "minilm": 35}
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
    times, _, peak = timed(sys.executable, __file__, path, f"--peer={threads}", f"--launched={time.time()}")
    return times | {"peak": peak}


def ours(folder: Path, path: Path, threads: int) -> dict[str, float]:
    def flatlens(command: str, tokenizer: str, *arguments: str) -> tuple[dict[str, float], float, float]:
        common = ["--tokenizer", folder / tokenizer, "--json", f"--threads={threads}"]
        return timed("build/flatlens", command, path, *common, *arguments)

    if path.stem == "minilm":
        run = flatlens("run", "encoder", "--text", PROMPT[:620], f"--repeat={TOKENS}")[0]
        return {"serving_default": float(np.median(run["invoke_ms"]))}
    answer, _, peak = flatlens("generate", "decoder", "--raw", "--prompt", PROMPT, f"--tokens={TOKENS}")
    prefill = flatlens("run", "decoder", "--signature=prefill_128", "--text", PROMPT[:620], "--repeat=2")[0]
    return {
        "decode": float(np.median(answer["decode_ms"])),
        "prefill_128": float(np.min(prefill["invoke_ms"])),
        "first": flatlens("generate", "decoder", "--raw", "--prompt", PROMPT, "--tokens=1")[1],
        "peak": peak,
    }


def peak_with_full_cache(folder: Path, path: Path, threads: int) -> float:
    words = ["--tokenizer", folder / "decoder", "--raw", "--prompt", "word" + " word" * 1020, f"--threads={threads}"]
    answer, _, peak = timed("build/flatlens", "generate", path, *words, "--json")
    assert answer["end"] == "cache"
    return peak


def bandwidth(threads: int) -> float:
    """GB/s at which NumPy reads through memory, on that many threads."""
    blocks = [np.ones(1 << 25, np.int64) for _ in range(threads)]
    with ThreadPoolExecutor(threads) as pool:
        seconds = min(timeit.repeat(lambda: list(pool.map(np.max, blocks)), number=1, repeat=20))
    return threads * blocks[0].nbytes / seconds / 1e9


def check_answers(folder: Path) -> None:
    prompts = json.loads((folder / "greedy.json").read_text())
    answers = [
        timed("build/flatlens", "generate", folder / "float.litertlm", "--prompt", prompt, "--tokens=32", "--json")[0]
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
                "build/flatlens",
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
    parser.add_argument("--models", nargs="+", choices=ROUNDS, default=list(ROUNDS))
    parser.add_argument("--peer", type=int)
    parser.add_argument("--launched", type=float)
    arguments = parser.parse_args()
    folder = arguments.folder
    if arguments.peer:
        return litert_times(str(folder), arguments.peer, arguments.launched)
    check_answers(folder)
    for threads in 1, 2:
        for name in arguments.models:
            path = folder / f"{name}.tflite"
            # The two take turns, so that a busy spell of the machine falls on both.
            rounds = [(ours(folder, path, threads), theirs(path, threads)) for _ in range(ROUNDS[name])]
            best = {key: np.min([(own[key], peer[key]) for own, peer in rounds], axis=0) for key in rounds[0][0]}
            cells = [f"{key}: {own:.1f} / {peer:.1f} = {own / peer:.2f}" for key, (own, peer) in best.items()]
            if "decode" in best:
                cells.append(f"peak with a full cache: {peak_with_full_cache(folder, path, threads):.1f}")
                cells.append(f"{path.stat().st_size / best['decode'][0] / 1e6:.0f} GB/s of {bandwidth(threads):.0f}")
            else:
                ratios = [own["serving_default"] / peer["serving_default"] for own, peer in rounds]
                cells.append(f"quartiles of the rounds' ratios: {np.percentile(ratios, [25, 50, 75]).round(2)}")
            print(f"| {name} | {threads} | {' | '.join(cells)} |", flush=True)
    return None


if __name__ == "__main__":
    main()
