"""Converted GraphDefs compute what TensorFlow computes, in flatlens and in LiteRT."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType

ARCHIVE = Path(__file__).resolve().parents[1] / "data" / "graph_cases.zip"
PACKED_CASES = json.loads(zipfile.Path(ARCHIVE, "manifest.json").read_text())


def graph_cases(shared, corpus):
    folder = shared / "corpus" / corpus
    manifest = json.loads((folder / "manifest.json").read_text())
    return [(folder / facts["file"], facts) for facts in manifest if facts["format"] == "graphdef"]


def arrays_in(path):
    return list(np.load(path).values())


def ends(inputs, outputs):
    return [f"--from={name}" for name in inputs] + [f"--to={name}" for name in outputs]


def litert_outputs(model, inputs, kernels):
    interpreter = Interpreter(str(model), experimental_op_resolver_type=kernels)
    ports = interpreter.get_input_details()
    for port, array in zip(ports, inputs, strict=True):
        interpreter.resize_tensor_input(port["index"], array.shape)
    interpreter.allocate_tensors()
    for port, array in zip(ports, inputs, strict=True):
        interpreter.set_tensor(port["index"], array)
    interpreter.invoke()
    return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]


def assert_same(found, expected, label):
    for index, (got, want) in enumerate(zip(found, expected, strict=True)):
        place = f"{label}, output {index}"
        assert got.shape == want.shape, place
        assert got.dtype == want.dtype or want.dtype.kind == "S", place
        if want.dtype.kind == "f":
            np.testing.assert_allclose(got, want, rtol=0, atol=1e-4 * np.abs(want).max(initial=1e-3), err_msg=place)
        else:
            np.testing.assert_array_equal(got, want, err_msg=place)


def assert_declared_shapes_hold(model, outputs):
    """An empty shape may stand for an unknown rank."""
    for port, array in zip(Interpreter(str(model)).get_output_details(), outputs, strict=True):
        if declared := list(port["shape_signature"]):
            assert all(size in (-1, actual) for size, actual in zip(declared, array.shape, strict=True)), port["name"]


def test_nodes_of_the_operator_cases_are_counted(shared, flatlens):
    for path, facts in graph_cases(shared, "ops"):
        info = json.loads(flatlens("info", path, "--json").stdout)
        assert info["format"] == "graphdef"
        assert info["op_counts"] == info["subgraphs"][0]["op_counts"] == facts["op_counts"], path


@pytest.mark.parametrize("corpus", ["real", "ops"])
def test_litert_runs_the_converted_corpus(shared, flatlens, tmp_path, corpus):
    for path, facts in graph_cases(shared, corpus):
        model = tmp_path / f"{path.stem}.tflite"
        flatlens("convert", path, model, *ends(facts["inputs"], facts["outputs"]))
        for kernels in (OpResolverType.BUILTIN_REF, OpResolverType.AUTO):
            outputs = litert_outputs(model, arrays_in(path.with_suffix(".in.npz")), kernels)
            assert_same(outputs, arrays_in(path.with_suffix(".out.npz")), f"{path.name}, {kernels.name}")


@pytest.mark.parametrize("case", PACKED_CASES, ids=lambda case: case["name"])
def test_packed_graph_computes_the_same(flatlens, tmp_path, case):
    name = case["name"]
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall(tmp_path, [member for member in archive.namelist() if member.startswith(f"{name}.")])
    chosen = ends([f"input_{i}" for i in range(case["inputs"])], [f"output_{i}" for i in range(case["outputs"])])
    graph, tflite, circle = (tmp_path / f"{name}.{suffix}" for suffix in ("pb", "tflite", "circle"))
    flatlens("convert", graph, tflite, *chosen)
    flatlens("convert", graph, circle, *chosen)
    assert circle.read_bytes()[4:8] == b"CIR0"
    for run in range(2):
        inputs, expected = tmp_path / f"{name}.{run}.in.npz", arrays_in(tmp_path / f"{name}.{run}.out.npz")
        assert_declared_shapes_hold(tflite, expected)
        for model in (tflite, circle):
            flatlens("run", model, "--input", inputs, "-o", tmp_path / "result.npz")
            assert_same(arrays_in(tmp_path / "result.npz"), expected, f"{model.name}, run {run}")
        # Not the reference kernels: their LOCAL_RESPONSE_NORMALIZATION leaves out a channel.
        for kernels in (OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES, OpResolverType.AUTO):
            assert_same(litert_outputs(tflite, arrays_in(inputs), kernels), expected, f"{kernels.name}, run {run}")
