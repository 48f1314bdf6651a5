"""`quantize`, judged by the real runtimes."""

import json
import subprocess
import sys

import numpy as np
import pytest
from runtimes import arrays, litert_outputs, micro_outputs, micro_stream, packed, unpacked

FLOAT32, INT8, INT16 = 0, 9, 7


def sqnr(expected, actual):
    return 10 * np.log10(np.square(expected).sum() / max(np.square(expected - actual).sum(), 1e-30))


def types_of(path):
    return {tensor.type for graph in unpacked(path.read_bytes()).subgraphs for tensor in graph.tensors}


@pytest.mark.parametrize(
    ("name", "flags", "top1", "agreement", "size"),
    [
        ("mobilenet_v2", "--activations=8", 0.805, 0.97, 4.0e6),
        ("mobilenet_v2", "--weights=4", 0.76, 0, 2.6e6),
        ("mobilenet_v3_small", "--activations=auto", 0.735, 0.88, 3.2e6),
        ("mobilenet_v3_small", "--activations=8", 0.6, 0, 3.2e6),
    ],
)
def test_classifiers_keep_their_accuracy(flatlens, shared, tmp_path, name, flags, top1, agreement, size):
    folder, result = shared / "corpus/accuracy", tmp_path / "out.tflite"
    flatlens(
        "quantize", folder / f"{name}.tflite", "-i", folder / "pictures/calibration", "--std=255", flags, "-o", result
    )
    command = [
        sys.executable,
        shared / "accept/accuracy.py",
        "score",
        folder / "pictures",
        folder / f"{name}.tflite",
        result,
    ]
    score = json.loads(subprocess.check_output(command).splitlines()[-1])
    assert score["top1"] >= top1
    assert score["agreement"] >= agreement
    assert score["bytes"] <= size

    # Factors of channels, also through a folded MUL and a HARD_SWISH, must not pass for errors, at about 0 dB.
    picture = min(path for path in (folder / "pictures/test").rglob("*") if path.is_file())
    report = json.loads(
        flatlens(
            "diff", folder / f"{name}.tflite", result, "-i", picture, "--std=255", "--run", "--json", status=1
        ).stdout
    )
    errors = [tensor["local"] for tensor in report["tensors"] if tensor["local"]]
    assert min(error["sqnr_db"] for error in errors if error["saturation"] == 0) > 10


def float_models(shared):
    for path in sorted((shared / "corpus/real").rglob("*.tflite")):
        if (
            path.with_suffix(".in.npz").exists()
            and types_of(path) & {FLOAT32}
            and not types_of(path) & {INT8, INT16, 3}
        ):
            inputs = arrays(path.with_suffix(".in.npz"))
            if (expected := litert_outputs(path.read_bytes(), inputs)) is not None:
                yield path, inputs, expected


@pytest.mark.parametrize("flags", ["--activations=auto", "--activations=16"])
def test_every_float_model_quantizes_and_runs_in_litert(binary, shared, tmp_path, flags):
    result, wrong, count = tmp_path / "out.tflite", [], 0
    for path, inputs, expected in float_models(shared):
        command = [binary, "quantize", path, "-i", path.with_suffix(".in.npz"), flags, "-o", result]
        done = subprocess.run(command, capture_output=True, text=True)
        actual = None if done.returncode else litert_outputs(result.read_bytes(), inputs)
        count += 1
        if actual is None:
            wrong.append(f"{path.stem}: {done.stderr[-200:]}")
        elif any(a.dtype.kind == "f" and a.any() and sqnr(a, b) < 10 for a, b in zip(expected, actual, strict=True)):
            wrong.append(f"{path.stem}: {[sqnr(a, b) for a, b in zip(expected, actual, strict=True)]}")
    assert not wrong, "\n".join(wrong)
    assert count > 25


@pytest.mark.parametrize(
    "name",
    ["mlperf-tiny/ad01_fp32", "mlperf-tiny/pretrainedResnet", "mlperf-tiny/vww_96_float", "tflite-micro/trained_lstm"],
)
def test_tiny_models_run_on_micro_in_integers(flatlens, shared, tmp_path, name):
    path, result = shared / f"corpus/real/{name}.tflite", tmp_path / "out.tflite"
    done = flatlens("quantize", path, "-i", path.with_suffix(".in.npz"), "--target=micro", "--json", "-o", result)
    assert json.loads(done.stdout)["float"] == []
    inputs = arrays(path.with_suffix(".in.npz"))
    assert sqnr(micro_outputs(path.read_bytes(), inputs)[0], micro_outputs(result.read_bytes(), inputs)[0]) > 20


@pytest.mark.parametrize(
    ("flags", "shrinks", "least"), [("", 3, 25), ("--weights=16", 1.8, 50), ("--weights=4 --block=32", 3, 10)]
)
def test_weights_alone(flatlens, shared, tmp_path, flags, shrinks, least):
    path, result = shared / "corpus/real/mlperf-tiny/ad01_fp32.tflite", tmp_path / "out.tflite"
    flatlens("quantize", path, *flags.split(), "-o", result)
    inputs = arrays(path.with_suffix(".in.npz"))
    assert sqnr(litert_outputs(path.read_bytes(), inputs)[0], litert_outputs(result.read_bytes(), inputs)[0]) > least
    assert result.stat().st_size * shrinks < path.stat().st_size


def test_a_variable_is_quantized_with_its_stream(flatlens, shared, tmp_path):
    path, result = shared / "corpus/real/litert/resource_vars_calibrated.tflite", tmp_path / "out.tflite"
    frames = np.random.default_rng(0).uniform(-1, 1, (60, 1, 5)).astype("f4")
    np.save(tmp_path / "frames.npy", frames)
    done = flatlens("quantize", path, "-i", tmp_path / "frames.npy", "--target=micro", "--json", "-o", result)
    assert [each["why"] for each in json.loads(done.stdout)["float"]] == ["its weights are not constant"]
    before, after = (np.array(micro_stream(each.read_bytes(), frames[:, None])) for each in (path, result))
    assert sqnr(before, after) > 25


class Keywords:
    def __init__(self, shared, folder):
        self.model = shared / "corpus/real/mlperf-tiny/kws_ref_model.tflite"
        self.floats = self.model.with_name("kws_ref_model_float32.tflite")
        self.reals = (np.load(shared / "corpus/accuracy/keywords/samples.npy").astype("f4") - 83) * np.float32(
            0.5847029
        )
        self.truth = np.load(shared / "corpus/accuracy/keywords/labels.npy")
        self.samples = folder / "samples.npy"
        np.save(self.samples, self.reals[::4])

    def accuracy(self, path):
        graph = unpacked(path.read_bytes()).subgraphs[0]
        port, samples = graph.tensors[graph.inputs[0]], self.reals
        if port.type == INT8:
            samples = (
                (np.round(samples / port.quantization.scale[0]) + port.quantization.zeroPoint[0])
                .clip(-128, 127)
                .astype("i1")
            )
        scores = np.array(micro_stream(path.read_bytes(), samples[:, None, None]))
        return (scores.reshape(1000, -1).argmax(1) == self.truth).mean()

    def narrowed(self, path):
        model = unpacked(self.model.read_bytes())
        graph = model.subgraphs[0]
        for op in graph.operators[:-2]:
            graph.tensors[op.outputs[0]].quantization.scale = graph.tensors[op.outputs[0]].quantization.scale / 8
        for op in graph.operators[1:]:
            if len(op.inputs) == 3:
                bias = graph.tensors[op.inputs[2]]
                bias.quantization.scale = bias.quantization.scale / 8
                model.buffers[bias.buffer].data = (model.buffers[bias.buffer].data.view("<i4") * 8).view("u1")
        path.write_bytes(packed(model))
        return path


@pytest.mark.parametrize("source", ["float", "narrowed", "narrowed with its twin"])
def test_the_keyword_model_is_within_half_a_point_of_float(flatlens, shared, tmp_path, source):
    keywords, result = Keywords(shared, tmp_path), tmp_path / "out.tflite"
    float_scores = litert_outputs(keywords.floats.read_bytes(), [keywords.reals])[0]
    model = keywords.floats if source == "float" else keywords.narrowed(tmp_path / "bad.tflite")
    assert source == "float" or keywords.accuracy(model) < 0.7
    twin = ["--reference", keywords.floats] * source.endswith("twin")
    flatlens("quantize", model, "-i", keywords.samples, "--target=micro", *twin, "-o", result)
    assert keywords.accuracy(result) >= (float_scores.argmax(1) == keywords.truth).mean() - 0.005
    before, after = (json.loads(flatlens("info", each, "--json").stdout)["subgraphs"][0] for each in (model, result))
    assert (before["inputs"], before["outputs"]) == (after["inputs"], after["outputs"])


def test_blame_finds_the_one_bad_range_and_its_fix_mends_it(flatlens, shared, tmp_path):
    keywords, bad, mended = Keywords(shared, tmp_path), tmp_path / "bad.tflite", tmp_path / "mended.tflite"
    tensor = unpacked(keywords.model.read_bytes()).subgraphs[0].operators[3].outputs[0]
    flatlens("edit", keywords.model, "-e", f"set-range t:{tensor} 0 0.5", "-o", bad)
    worst = json.loads(flatlens("diff", keywords.floats, bad, "-i", keywords.samples, "--json", status=1).stdout)[
        "blame"
    ][0]
    assert (worst["where"], worst["cause"]) == (f"t:0:{tensor}", "clipping")
    flatlens("edit", bad, "-e", worst["fix"], "-o", mended)
    assert keywords.accuracy(bad) < 0.8 < 0.89 < keywords.accuracy(mended)


def test_budgets_and_the_same_file_each_time(flatlens, shared, tmp_path):
    keywords = Keywords(shared, tmp_path)
    for name in "a", "b":
        flatlens(
            "quantize", keywords.floats, "-i", keywords.samples, "--max-size=44000", "-o", tmp_path / f"{name}.tflite"
        )
    assert (tmp_path / "a.tflite").read_bytes() == (tmp_path / "b.tflite").read_bytes()
    assert (tmp_path / "a.tflite").stat().st_size <= 44000
    done = flatlens(
        "quantize", keywords.floats, "-i", keywords.samples, "--max-size=1K", "-o", tmp_path / "c.tflite", status=2
    )
    assert "out of reach" in done.stderr
    assert not (tmp_path / "c.tflite").exists()
