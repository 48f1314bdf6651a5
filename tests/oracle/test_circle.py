"""Circle's operators and types against onert and their definitions, and conversions against LiteRT and onert."""

import importlib
import json
import signal
import subprocess
import sys

import circle_models
import numpy as np
import onert
import pytest
from circle_models import Fed, Packed, write
from editing import MNIST, assert_same, operator_types, run, unpack
from flatbuffers import flexbuffers

TOLERANCE = 2e-5


@pytest.fixture
def normal():
    random = np.random.default_rng(8)
    return lambda *shape: random.normal(size=shape).astype(np.float32)


@pytest.fixture
def model(tmp_path):
    return tmp_path / "model.circle"


@pytest.fixture
def run_here(flatlens, tmp_path):
    def outputs(path, inputs, status=0):
        np.savez(tmp_path / "in.npz", **{f"input_{i}": value for i, value in enumerate(inputs)})
        given = ["--input", tmp_path / "in.npz"] if inputs else []
        done = flatlens("run", path, *given, "-o", tmp_path / "out.npz", status=status)
        return done.stderr if status else list(np.load(tmp_path / "out.npz").values())

    return outputs


@pytest.fixture
def convert(flatlens, tmp_path):
    def converted(path, suffix=".tflite", status=0):
        saved = tmp_path / f"converted{suffix}"
        done = flatlens("convert", path, saved, status=status)
        assert saved.exists() == (status == 0)
        return done.stderr if status else saved

    return converted


@pytest.fixture
def computes(flatlens, run_here, convert, model):
    """The model is valid and gives `expected`, here and, once converted, in LiteRT."""

    def check(inputs, expected):
        expected = [expected.astype(np.float32)]
        flatlens("check", model)
        assert_same(run_here(model, inputs), expected, TOLERANCE)
        converted = convert(model)
        assert "stale-shape" not in flatlens("check", converted).stdout
        assert_same(run(converted, inputs), expected, TOLERANCE)

    return check


def run_onert(path, inputs):
    return [np.array(output) for output in onert.infer.session(str(path)).infer(inputs)]


def rotated(x, sin, cos):
    a, b = np.split(x, 2, axis=-1)
    return x * cos + np.concatenate([-b, a], axis=-1) * sin


@pytest.mark.parametrize(("values", "old_code"), [(5, False), (1, True)])
def test_instance_norm(model, normal, computes, values, old_code):
    x, gamma, beta = normal(2, 3, 4, 5) + 3, normal(values), normal(values)
    options = {"epsilon": 0.01, "fusedActivationFunction": 1, "old_code": old_code}
    inputs = write(model, "INSTANCE_NORM", [Fed(x), gamma, beta], x.shape, "InstanceNormOptions", **options)
    unit = (x - x.mean((1, 2), keepdims=True)) / np.sqrt(x.var((1, 2), keepdims=True) + 0.01)
    computes(inputs, np.maximum(unit * gamma + beta, 0))


@pytest.mark.parametrize("shape", [(2, 3, 8), (1, 2, 3, 4)])
def test_rms_norm(model, normal, computes, shape):
    operands = [Fed(normal(*shape)), normal(shape[-1])]
    inputs = write(model, "RMS_NORM", operands, shape, "RmsNormOptions", epsilon=0.01)
    computes(inputs, run_onert(model, inputs)[0])


def test_rope(model, normal, computes):
    operands = [Fed(normal(2, 3, 2, 8)), Fed(normal(1, 1, 1, 8)), Fed(normal(1, 1, 1, 8))]
    inputs = write(model, "ROPE", operands, (2, 3, 2, 8), "RoPEOptions")
    computes(inputs, run_onert(model, inputs)[0])


def test_rope_with_a_row_for_each_position(model, normal, computes):
    x, sin, cos = normal(2, 3, 5, 8), normal(1, 1, 5, 8), normal(2, 1, 5, 8)
    computes(write(model, "ROPE", [Fed(x), sin, cos], x.shape, "RoPEOptions"), rotated(x, sin, cos))


@pytest.mark.parametrize(("steps", "sequences", "biased"), [(4, False, True), (3, True, False), (1, True, True)])
def test_gru(model, normal, computes, steps, sequences, biased):
    x, w, u, state = normal(steps, 2, 3), normal(15, 3), normal(15, 5), normal(2, 5)
    biases = [normal(15), normal(15)] if biased else [None, None]
    operands = [Fed(x), w, biases[0], u, biases[1], state]
    inputs = write(model, "GRU", operands, (steps if sequences else 1, 2, 5), "GRUOptions", returnSequences=sequences)
    states = []
    for step in x:
        xz, xr, xh = np.split(step @ w.T + (biases[0] if biased else 0), 3, axis=1)
        hz, hr, hh = np.split(state @ u.T + (biases[1] if biased else 0), 3, axis=1)
        z, r = 1 / (1 + np.exp(-xz - hz)), 1 / (1 + np.exp(-xr - hr))
        states.append(state := z * state + (1 - z) * np.tanh(xh + r * hh))
    computes(inputs, np.stack(states if sequences else states[-1:]))


@pytest.mark.parametrize(
    ("options", "cause"), [({}, "time_major is false"), ({"timeMajor": True, "fusedActivationFunction": 1}, "is RELU")]
)
def test_gru_options_that_one_ignores(model, normal, run_here, convert, options, cause):
    operands = [Fed(normal(2, 2, 3)), normal(15, 3), None, normal(15, 5), None, normal(2, 5)]
    inputs = write(model, "GRU", operands, (1, 2, 5), "GRUOptions", **options)
    assert cause in run_here(model, inputs, status=2)
    assert cause in convert(model, status=2)


@pytest.mark.parametrize(("adj_x", "adj_y"), [(False, False), (True, False), (False, True), (True, True)])
def test_batch_mat_mul_v2(model, normal, computes, adj_x, adj_y):
    x, y = normal(2, 1, 3, 4), normal(3, 4, 5)
    operands = [Fed(np.ascontiguousarray(v.swapaxes(-1, -2) if flip else v)) for v, flip in [(x, adj_x), (y, adj_y)]]
    custom = flexbuffers.Dumps({"adj_x": adj_x, "adj_y": adj_y})
    inputs = write(model, "BatchMatMulV2", operands, (2, 3, 3, 5), custom=custom)
    computes(inputs, x @ y)


def test_loop_with_batch_mat_mul_v2(shared, flatlens, model, normal, run_here, convert):
    flatlens("convert", shared / "corpus/real/one-vscode/while_000.circle", model, "--to=t:0:2", "--to=t:0:3")
    inputs = [np.array(10, np.int32), x := normal(2, 3)]
    expected = [np.array(11, np.int32), x.T @ np.full((2, 3), 2, np.float32)]
    assert_same(run_here(model, inputs), expected, TOLERANCE)
    assert operator_types(convert(model), 2) == ["ADD", "BATCH_MATMUL"]
    assert_same(run(convert(model), inputs), expected, TOLERANCE)


@pytest.mark.parametrize("variable", [False, True])
def test_attention(model, normal, run_here, convert, variable):
    x, weights, cos, sin = normal(1, 1, 8), normal(4, 8, 8) / 2, normal(1, 1, 4), normal(1, 1, 4)
    keys, values = normal(2, 1, 32, 2, 4) * (not variable)
    mask = np.where(np.arange(32) <= 5, 0, -np.inf).astype(np.float32).reshape(1, 1, 1, 32)
    caches = [Fed(keys.copy(), variable), Fed(values.copy(), variable)]
    operands = [Fed(x), *weights, cos, sin, mask, *caches, Fed(np.array([5], np.int64))]
    inputs = write(model, "ATTENTION", operands, x.shape, "AttentionOptions")
    q, k, v = (weights[:3] @ x[0, 0]).reshape(3, 2, 4)
    keys[0, 5], values[0, 5] = rotated(k, sin[0], cos[0]), v
    shares = np.exp(np.einsum("hd,shd->hs", rotated(q, sin[0], cos[0]), keys[0]) / 2 + mask[0, 0])
    mixed = np.einsum("hs,shd->hd", shares / shares.sum(1, keepdims=True), values[0])
    assert_same(run_here(model, inputs), [(weights[3] @ mixed.ravel()).reshape(x.shape)], TOLERANCE)
    assert "its position is 32" in run_here(model, [*inputs[:-1], np.array([32], np.int64)], status=2)
    assert "no operator ATTENTION" in convert(model, status=2)
    operands[7] = np.tile(mask, (1, 2, 1, 1))
    write(model, "ATTENTION", operands, x.shape, "AttentionOptions")
    assert "its mask must be one row" in run_here(model, inputs, status=2)


def test_binary_codes_are_checked_but_not_run(model, normal, flatlens, run_here, convert):
    scales, bits, clusters = normal(10), np.ones((10, 1), np.int32), np.array([[1, 4], [2, 3]], np.int32)
    for shape in [(7, 2), (6, 2)]:
        operands = [Fed(normal(32, 2)), scales, bits, None, clusters]
        inputs = write(model, "BCQ_FULLY_CONNECTED", operands, shape, "BCQFullyConnectedOptions", weightsHiddenSize=32)
        assert ("computed as [7,2]" in flatlens("check", model).stdout) == (shape != (7, 2))
    assert "order of its bits is unknown" in run_here(model, inputs, status=2)
    assert "BCQ_FULLY_CONNECTED" in convert(model, status=2)
    inputs = write(model, "BCQ_GATHER", [scales, bits, Fed(np.zeros(3, np.int32)), clusters], (1,), "BCQGatherOptions")
    assert "computed as [3,32]" in flatlens("check", model).stdout
    assert "order of its bits is unknown" in run_here(model, inputs, status=2)


def ggml_table(kind):
    """Three rows of two blocks, and their real values."""
    random = np.random.default_rng(3)
    scale, second = random.normal(size=(2, 6, 1)).astype(np.float16) / 16
    codes = random.integers(0, 256, (6, 16 if "Q4" in kind else 32), np.uint8)
    header = [scale, second] if kind.endswith("_1") else [scale]
    data = np.hstack([*(part.view(np.uint8) for part in header), codes]).tobytes()
    levels = (np.hstack([codes & 15, codes >> 4]) if "Q4" in kind else codes.view(np.int8)).astype(np.float32)
    real = scale * (levels - 8 * (kind == "GGML_Q4_0")) + second * (kind == "GGML_Q4_1")
    return Packed(kind, (3, 64), data), real.reshape(3, 64)


@pytest.mark.parametrize("kind", ["GGML_Q4_0", "GGML_Q4_1", "GGML_Q8_0", "GGML_Q8_1"])
def test_ggml_blocks(model, normal, computes, kind):
    packed, real = ggml_table(kind)
    inputs = write(model, "GATHER", [packed, Fed(np.array([2, 0], np.int32))], (2, 64), "GatherOptions")
    computes(inputs, real[[2, 0]])
    inputs = write(model, "FULLY_CONNECTED", [Fed(normal(2, 64)), packed, None], (2, 3), "FullyConnectedOptions")
    computes(inputs, inputs[0] @ real.T)


def test_onert_decodes_ggml_blocks_alike(model, tmp_path):
    """In a process of its own, since onert's GGML code is built for instructions that some processors lack."""
    packed, real = ggml_table("GGML_Q4_0")
    write(model, "GATHER", [packed, Fed(np.array([2, 0], np.int32))], (2, 64), "GatherOptions")
    program = (
        "import sys, numpy, onert\n"
        "numpy.save(sys.argv[2], onert.infer.session(sys.argv[1]).infer([numpy.int32([2, 0])])[0])"
    )
    done = subprocess.run([sys.executable, "-c", program, model, tmp_path / "out.npy"])
    if done.returncode == -signal.SIGILL:
        pytest.skip("onert's GGML code does not run on this processor")
    assert_same([np.load(tmp_path / "out.npy")], [real[[2, 0]]])


@pytest.mark.parametrize(("shape", "cause"), [((4, 64), "needs 144 bytes"), ((3, 48), "not a multiple of 32")])
def test_damaged_ggml_blocks(model, flatlens, convert, shape, cause):
    packed, _ = ggml_table("GGML_Q4_0")
    packed.shape = shape
    write(model, "RELU", [packed], shape)
    assert cause in flatlens("check", model, status=1).stdout
    assert cause in convert(model, status=2)


def test_uint4(model, run_here, convert):
    write(model, "DEQUANTIZE", [Packed("UINT4", (3,), b"\xf1\x08", 0.5, 8)], (3,), "DequantizeOptions")
    assert_same(run_here(model, []), [np.array([-3.5, 3.5, 0], np.float32)])
    converted = convert(model)
    assert unpack(converted).subgraphs[0].tensors[0].type == 20
    assert circle_models.read(convert(converted, ".circle")).subgraphs[0].tensors[0].type == -1


def microscaled(values, kind, axis):
    """The conversion of the OCP Microscaling specification, by a search through all elements."""
    elements = np.arange(128) / 64 if kind == "MXINT8" else np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    blocks = []
    for block in np.split(values.astype(float), range(32, values.shape[axis], 32), axis):
        scale = 2 ** (np.floor(np.log2(abs(block).max(axis, keepdims=True))) - np.floor(np.log2(elements[-1])))
        distances = abs(abs(block / scale)[..., None] - elements[::-1])  # the larger of two as near comes first
        blocks.append(np.sign(block) * scale * elements[::-1][distances.argmin(-1)])
    return np.concatenate(blocks, axis).astype(np.float32)


@pytest.mark.parametrize("kind", ["MXINT8", "MXFP4"])
def test_microscaled_product(flatlens, model, normal, run_here, kind):
    x, y = normal(1, 3, 40) * 100, normal(1, 40, 33)
    x[0, 0, :32] = np.arange(32) / 4  # ties, and values above the largest element
    circle_models.write_microscaled_product(model, kind, x.shape, y.shape)
    assert json.loads(flatlens("check", model, "--json").stdout)["problems"] == []
    product = microscaled(x, kind, -1).astype(float) @ microscaled(y, kind, -2)
    assert_same(run_here(model, [x, y]), [microscaled(product, kind, -1)])
    flatlens("edit", model, "-e", "resize-input t:0 1,5,40", "-o", model)
    tensors = circle_models.read(model).subgraphs[0].tensors
    assert (tensors[4].type, list(tensors[4].shape)) == (getattr(circle_models.TYPES, kind), [1, 5, 33])


def test_refusal_lists_every_cause(model, convert):
    write(model, "RMS_NORM", [Packed("MXINT8", (4,), bytes(4)), np.ones(4, np.float32)], (4,), "RmsNormOptions")
    message = convert(model, status=2)
    assert "there is no type MXINT8: t:0:0 't0'" in message
    assert "only for FLOAT32: op:0:0 (RMS_NORM)" in message


def test_run_model(tmp_path, normal, run_here, convert):
    (tmp_path / "package/parts").mkdir(parents=True)
    x, y, caller = normal(3), normal(3), tmp_path / "package/main.circle"
    for path in ["package/parts/add.circle", "outside.circle"]:
        write(tmp_path / path, "ADD", [Fed(x), y], (3,), "AddOptions")
    (tmp_path / "package/link.circle").symlink_to(tmp_path / "outside.circle")

    def calling(location, path=caller, **fields):
        write(path, "RUN_MODEL", [Fed(x)], (3,), "RunModelOptions", location=str(location), **fields)
        return path

    calling("add.circle", tmp_path / "package/parts/middle.circle")
    assert_same(run_here(calling("parts/middle.circle"), [x]), [x + y])
    for location in ["../outside.circle", tmp_path / "outside.circle", "link.circle"]:
        assert "outside the model's folder" in run_here(calling(location), [x], status=2)
    assert "missing.circle" in run_here(calling("missing.circle"), [x], status=2)
    assert "nope" in run_here(calling("parts/add.circle", signature="nope"), [x], status=2)
    assert "nested more than" in run_here(calling("main.circle"), [x], status=2)
    assert "RUN_MODEL" in convert(caller, status=2)


def test_litert_computes_the_same_from_real_circle_files(shared, convert):
    folder = shared / "corpus/real"
    manifest = json.loads((folder / "manifest.json").read_text())
    paths = [folder / facts["file"] for facts in manifest if facts["format"] == "circle" and facts.get("oracle")]
    assert paths
    for path in paths:
        inputs, expected = (list(np.load(path.with_suffix(f".{side}.npz")).values()) for side in ("in", "out"))
        assert_same(run(convert(path), inputs), expected, 1e-4)


def test_onert_computes_the_same_from_tflite(edit, convert):
    inputs = edit.inputs(MNIST)
    assert_same(run_onert(convert(edit.path(MNIST), ".circle"), inputs), run(edit.path(MNIST), inputs), TOLERANCE)


def test_every_field_comes_back(shared, convert, monkeypatch):
    monkeypatch.syspath_prepend(shared / "accept")
    flatmodel = importlib.import_module("flatmodel")
    paths = [path for path in sorted(shared.glob("corpus/real/*/*.tflite")) if path.stat().st_size < 300_000]
    assert paths
    for path in paths:
        if any(name in path.read_bytes() for name in (b"DISPATCH_OP", b"NPU_BYTE_CODE")):
            continue  # they hold an offset in the file, which moves
        back = convert(convert(path, ".circle"))
        assert not list(flatmodel.differences(flatmodel.load(path), flatmodel.load(back))), path
