import json

import numpy as np
import pytest
from micro import RandomModel, run_in_micro

TINY = ["mlperf-tiny", "wake-word"]


@pytest.fixture(scope="module")
def fit(flatlens):
    return lambda path, *flags: json.loads(flatlens("info", path, "--json", *flags).stdout)["fit"]


def obstacles(report):
    return [problem["message"] for problem in report["micro"]["problems"] if problem["severity"] == "error"]


def has_scratch(report):
    return any("scratch" in note for note in report["arena"]["notes"])


def test_the_plan_is_the_head_of_the_tiny_models(fit, shared):
    """With -s, prints the table of docs/guide/fit.md."""
    compared = 0
    for path in sorted(path for folder in TINY for path in (shared / "corpus/real" / folder).glob("*.tflite")):
        report, real = fit(path), run_in_micro(path.read_bytes(), inputs=[])
        assert real.ran == (obstacles(report) == []), (path.name, real.log)
        if real.ran:
            arena = report["arena"]
            assert arena["activation_bytes"] == real.head, path.name
            assert arena["least_bytes"] < real.total, path.name
            sizes = arena["activation_bytes"], real.head, arena["least_bytes"], real.total
            print("|", path.stem, *(f"| {size:,}" for size in sizes), "|")
            compared += 1
    assert compared >= 10


def disagreement(report, real):
    if real.ran == bool(obstacles(report)):
        return obstacles(report) or real.log[-200:]
    planned = report["arena"]["activation_bytes"]
    if real.ran and (planned > real.head or (planned < real.head and not has_scratch(report))):
        return planned, real.head
    return None


def test_verdict_and_head_agree_on_real_models(fit, shared):
    for path in sorted((shared / "corpus/real").rglob("*.tflite")):
        report = fit(path)
        if "CUSTOM:ethos-u" in [use["type"] for use in report["runtime"]["operators"]]:
            assert [problem["code"] for problem in report["micro"]["problems"]] == ["micro-build"]
            continue
        # Invoking a large model takes long, and a loop may never end without its inputs.
        slow = report["macs"] > 10**7 or "while" in path.name
        real = run_in_micro(path.read_bytes(), None if slow and not obstacles(report) else [])
        assert not disagreement(report, real), path.name


def test_verdict_and_head_agree_on_operator_cases(fit, shared):
    wrong = {}
    for path in sorted((shared / "corpus/ops").rglob("*.tflite")):
        inputs, outputs = np.load(path.with_suffix(".in.npz")), np.load(path.with_suffix(".out.npz"))
        real = run_in_micro(
            path.read_bytes(),
            [inputs[f"input_{index}"] for index in range(len(inputs))],
            [outputs[f"output_{index}"] for index in range(len(outputs))],
            arena=1 << 20,
        )
        if found := disagreement(fit(path), real):
            wrong[path.name] = found
    assert wrong == {}


def test_the_plan_is_the_head_of_random_graphs_with_calls_and_offline_offsets(fit, tmp_path):
    path = tmp_path / "random.tflite"
    for seed in range(120):
        path.write_bytes(RandomModel(seed).bytes())
        real = run_in_micro(path.read_bytes(), arena=1 << 20)
        assert real.ran, (seed, real.log)
        assert fit(path)["arena"]["activation_bytes"] == real.head, seed


def test_the_oldest_runtime_is_what_the_converter_wrote(fit, shared):
    reports = {path.name: fit(path)["runtime"] for path in (shared / "corpus/real").rglob("*.tflite")}
    compared = 0
    for name, runtime in reports.items():
        if not runtime["declared"]:
            continue
        # The quantizer of the time left the float model's 1.5.0 in place, and converters before 2.3 had no date for
        # BATCH_MATMUL.
        uses = [(use["type"], use["version"]) for use in runtime["operators"]]
        quantized_later = runtime["declared"] == "1.5.0" and any(version > 1 for _, version in uses)
        early_matmul = ("BATCH_MATMUL", 1) in uses and runtime["declared"] in ("1.13.1", "2.0.0")
        if not quantized_later and not early_matmul:
            assert runtime["oldest"] == runtime["declared"], name
            compared += 1
    assert compared >= 30
