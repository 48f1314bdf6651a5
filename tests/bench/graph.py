"""Times the layout of large graphs, as a whole process, and the frames of the graph view."""

import importlib
import os
import random
import subprocess
import sys
import tempfile
import time
import types
from pathlib import Path

from ai_edge_litert import schema_py_generated

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
LARGE = Path(os.environ.get("FLATLENS_SHARED", ROOT.parent / "shared")) / "corpus/large"
ROUNDS = 3
ZOOMS = ("Fit", "1%", "5%", "15%", "31%", "51%", "100%", "300%")


def corpus_generator():
    """It needs TensorFlow only for the schema's classes, which LiteRT has too."""
    for name in ("tensorflow", "tensorflow.lite", "tensorflow.lite.python"):
        sys.modules[name] = types.SimpleNamespace(schema_py_generated=schema_py_generated)
    sys.path.insert(0, str(LARGE))
    sys.dont_write_bytecode = True
    return importlib.import_module("generate")


def add_random_operators(graph, count, reach):
    """Each reads one of the three tensors before it, and a third of them another from up to `reach` back."""
    choose = random.Random(0)
    tensors = [graph.input("x", (1, 4))]
    for index in range(count):
        near, far = choose.choice(tensors[-3:]), choose.choice(tensors[-reach:])
        if choose.random() < 1 / 3:
            tensors.append(graph.binary(choose.choice(["ADD", "MUL", "SUB"]), f"t{index}", near, far))
        elif choose.random() < 1 / 3:
            tensors.append(graph.linear(f"t{index}", near, 4))
        else:
            tensors.append(graph.unary(choose.choice(["TANH", "LOGISTIC", "HARD_SWISH", "RELU"]), f"t{index}", near))
    graph.output(tensors[-1])


def add_separate_operators(graph, count):
    """Each has an input and an output of its own."""
    for index in range(count):
        graph.output(graph.unary("RELU", f"y{index}", graph.input(f"x{index}", (1, 4))))


RECIPES = {
    "llm_10k": lambda generate, graph: generate.llm(graph, 192),
    "llm_100k": lambda generate, graph: generate.llm(graph, 1923),
    "irregular_2k": lambda _, graph: add_random_operators(graph, 2_000, 12),
    "irregular_20k": lambda _, graph: add_random_operators(graph, 20_000, 12),
    "ports_2k": lambda _, graph: add_separate_operators(graph, 2_000),
    "ports_20k": lambda _, graph: add_separate_operators(graph, 20_000),
    "tangled_2k": lambda _, graph: add_random_operators(graph, 2_000, 2_000),
}


def model_path(name):
    """Models that the corpus does not store are made once, and kept in the build folder."""
    if name not in RECIPES:
        return LARGE / f"{name}.tflite"
    path = BUILD / "bench" / f"{name}.tflite"
    if not path.exists():
        # In a process of its own, because a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, __file__, name, path], check=True)
    return path


def generate_model(name, path):
    generate = corpus_generator()
    graph = generate.Graph(0)
    RECIPES[name](generate, graph)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(graph.serialize(name))


def measured(command, statuses=(0,)):
    """Wall-clock seconds, CPU seconds with the workers', peak MB, and what it printed."""
    start = time.perf_counter()
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen", "QT_LOGGING_RULES": "default.warning=false"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in statuses, command
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output


def print_layout_times():
    targets = {"llm_2k": 0.15, "llm_20k": 0.5, "llm_100k": 2, "irregular_20k": 2}
    print("| export --format layout | Wall s | CPU s | Target s | Peak MB |\n|---|--:|--:|--:|--:|")
    for name in (*targets, "tangled_2k", "dense", "nas", "unrolled_5k", "wide_2k"):
        with tempfile.TemporaryDirectory() as folder:
            command = [BUILD / "flatlens", "export", model_path(name), "--format", "layout", "-o", folder]
            runs = [measured(command)[:3] for _ in range(ROUNDS)]
        wall, cpu, memory = map(min, zip(*runs, strict=True))
        print(f"| {name} | {wall:.2f} | {cpu:.2f} | {targets.get(name, '')} | {memory:.0f} |", flush=True)


def print_frame_times():
    print("\nMilliseconds of CPU for a 1920 x 1080 frame, median / longest. The target is 16.\n")
    print(f"| Model | {' | '.join(ZOOMS)} | Peak MB |\n|---|{'--:|' * (len(ZOOMS) + 1)}")
    for name in ("llm_100k", "irregular_20k", "wide_2k", "tangled_2k"):
        _, _, memory, output = measured([BUILD / "graph_frames", model_path(name)])
        cells = [line.replace(" ", " / ") for line in output.splitlines()]
        print(f"| {name} | {' | '.join(cells)} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        generate_model(sys.argv[1], Path(sys.argv[2]))
    else:
        print_layout_times()
        print_frame_times()
