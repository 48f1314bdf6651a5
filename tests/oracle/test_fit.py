import json
import subprocess

import pytest
from random_graphs import RandomModel
from runtimes import are_equal, arrays, is_smallest_arena, micro_outputs, packed


@pytest.fixture(scope="module")
def fit(binary):
    return lambda path, *flags: json.loads(subprocess.check_output([binary, "info", path, "--json", *flags]))["fit"]


def obstacles(report):
    return [problem["message"] for problem in report["micro"]["problems"] if problem["severity"] == "error"]


def test_the_verdict_agrees_with_micro_on_every_case(fit, shared):
    """An error means that it refuses the model, or runs it to another result than the reference kernels."""
    wrong = []
    for path in sorted([*(shared / "corpus/real").rglob("*.tflite"), *(shared / "corpus/ops").rglob("*.tflite")]):
        report = fit(path, "--target", "micro-host")
        arena = max(2 * ((report["arena"] or {}).get("least_bytes") or 0), 1 << 20)
        said, recorded = obstacles(report), path.with_suffix(".in.npz").exists()
        outputs = micro_outputs(
            path.read_bytes(), arrays(path.with_suffix(".in.npz")) if recorded else [], min(arena, 1 << 27)
        )
        if outputs is None or not said:
            agrees = (outputs is None) == bool(said)
        else:
            agrees = not are_equal(outputs, arrays(path.with_suffix(".out.npz")))
        if not agrees:
            wrong.append((path.name, said))
    assert not wrong, str(wrong)


def test_the_arena_of_random_graphs_with_calls_and_offline_offsets(fit, tmp_path):
    path = tmp_path / "random.tflite"
    for seed in range(120):
        path.write_bytes(packed(RandomModel(seed).model))
        arena = fit(path, "--target", "micro-host")["arena"]
        assert is_smallest_arena(path.read_bytes(), arena["required_bytes"]), seed


def test_the_oldest_runtime_is_what_the_converter_wrote(fit, shared):
    reports = {path.name: fit(path)["runtime"] for path in (shared / "corpus/real").rglob("*.tflite")}
    compared = 0
    for name, runtime in reports.items():
        if not runtime["declared"]:
            continue
        # The quantizer of the time left the float model's 1.5.0 in place, and converters before 2.3 had no date for
        # BATCH_MATMUL.
        uses = [(use["type"], use["version"]) for use in runtime["operators"]]
        quantized_later = runtime["declared"] == "1.5.0" and (any(version > 1 for _, version in uses) or "srq" in name)
        early_matmul = ("BATCH_MATMUL", 1) in uses and runtime["declared"] in ("1.13.1", "2.0.0")
        if not quantized_later and not early_matmul:
            # The converter dates composites 2.17, but the wheel of 2.17.1 refuses them and that of 2.18.1 runs them.
            is_early_composite = ("STABLEHLO_COMPOSITE", 1) in uses and runtime["declared"] == "2.17.0"
            # Quantized after converting, so its BATCH_MATMUL of int16 has the float one's version, not the 3 of 2.4.
            is_int16_matmul = name == "static_w8_a16_quantized_q_einsum.tflite"
            expected = "2.18.0" if is_early_composite else "2.4.0" if is_int16_matmul else runtime["declared"]
            assert runtime["oldest"] == expected, name
            compared += 1
    assert compared >= 30
