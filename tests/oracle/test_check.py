import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from cases.builder import Case, affine, blockwise, options
from editing import assert_same, load, run
from random_edits import save

FAULTS = Path(__file__).resolve().parents[1] / "data" / "faults"


@pytest.mark.parametrize("corpus", ["real", "ops"])
def test_check_finds_no_error_in_what_litert_runs(flatlens, shared, corpus):
    folder = shared / "corpus" / corpus
    for case in json.loads((folder / "manifest.json").read_text()):
        if case["format"] != "graphdef" and case["oracle"] and "repacked" not in case.get("oracle_note", ""):
            problems = json.loads(flatlens("check", folder / case["file"], "--json").stdout)["problems"]
            assert [problem for problem in problems if problem["severity"] == "error"] == [], case["file"]


def errors_of(flatlens, path, status):
    problems = json.loads(flatlens("check", path, "--json", status=status).stdout)["problems"]
    return [problem for problem in problems if problem["severity"] == "error"]


def saved(case, folder):
    return save(case.model, folder / "model.tflite")


def test_good_public_files_are_not_called_misaligned(flatlens, binary, shared):
    for path in (shared / "corpus/real").rglob("*.tflite"):
        assert b"misaligned-buffer" not in subprocess.run([binary, "check", path], capture_output=True).stdout, path


def test_an_axis_that_litert_refuses_is_an_error(flatlens, shared):
    path = shared / "corpus/real/tflite-micro/person_detect.tflite"
    with pytest.raises(ValueError, match="quantized_dimension"):
        load(path)
    assert {problem["code"] for problem in errors_of(flatlens, path, 1)} == {"quantization-axis"}
    assert "cannot run it" not in flatlens("info", path).stdout


def test_compressed_weights_are_no_error(flatlens):
    assert errors_of(flatlens, FAULTS / "lut_compressed.tflite", 0) == []


def dequantize_of_floats():
    m = Case("DEQUANTIZE", "float32")
    return m.outputs(m.op("DEQUANTIZE", [m.input(m.random("float32", 4))]))


def tanh_in_another_scale():
    m = Case("TANH", "int16")
    x = m.input(m.random("int16", 4), quantization=affine(2**-12))
    return m.outputs(m.op("TANH", [x], quantization=affine(0.001)))


@pytest.mark.parametrize("make", [dequantize_of_floats, tanh_in_another_scale])
def test_what_litert_refuses_is_refused_by_check_and_run(flatlens, tmp_path, make):
    path = saved(make(), tmp_path)
    with pytest.raises(RuntimeError):
        load(path)
    assert len(errors_of(flatlens, path, 1)) == 1
    flatlens("run", path, "--random", 1, status=2)


def blocks_of_a_shape(block_shape):
    m = Case("FULLY_CONNECTED", "blocks")
    quantization = blockwise(m.constant(np.full((4, 2), 0.1), "float16"), 32)
    quantization.details.blockShape = block_shape
    weights = m.constant(m.random("int4", 4, 64), "int4", quantization=quantization)
    x = m.input(m.random("float32", 1, 64))
    return m.outputs(m.op("FULLY_CONNECTED", [x, weights], options("FullyConnectedOptions"), shape=(1, 4)))


def test_an_option_that_is_not_implemented_is_refused_by_name(flatlens, edit, tmp_path):
    for path, option in [
        (FAULTS / "quant_spec.tflite", "quant_spec"),
        (saved(blocks_of_a_shape([2, 16]), tmp_path), "block_shape"),
    ]:
        for model in (path, edit(path, "set-description edited")):
            assert option in flatlens("run", model, "--random", 1, status=2).stderr
            assert option in errors_of(flatlens, model, 1)[0]["message"]
    flatlens("run", saved(blocks_of_a_shape([1, 32]), tmp_path), "--random", 1)


@pytest.mark.parametrize("scale", [3e-35, 1e-12, 1e-20])
def test_a_tiny_output_scale_runs_as_in_litert(flatlens, tmp_path, scale):
    m = Case("MUL", "tiny")
    values = [m.random("uint8", 64), np.resize(np.uint8([128, 129, 128, 100]), 64)]
    a, b = (m.input(value, quantization=affine(0.02, 128)) for value in values)
    path = saved(m.outputs(m.op("MUL", [a, b], options("MulOptions"), quantization=affine(scale, 7))), tmp_path)
    np.savez(tmp_path / "in.npz", input_0=values[0], input_1=values[1])
    assert errors_of(flatlens, path, 0) == []
    for kernels in ("fast", "reference"):
        flatlens("run", path, "-i", tmp_path / "in.npz", "--kernels", kernels, "-o", tmp_path / "out.npz")
        assert_same(list(np.load(tmp_path / "out.npz").values()), run(path, values))
