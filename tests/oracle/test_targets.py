"""`--target` against the real runtimes, on inputs and models that the acceptance suites do not have."""

import hashlib
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from runtimes import (
    are_equal,
    arrays,
    is_smallest_arena,
    litert_outputs,
    micro_outputs,
    micro_stream,
    packed,
    unpacked,
    xnnpack_operators,
)
from tflite_micro import compression

DATA = Path(__file__).parents[1] / "data"
INT32, UINT8, INT16, INT8 = 2, 3, 7, 9
DTYPES = {0: "f4", INT32: "i4", UINT8: "u1", INT16: "i2", INT8: "i1"}


@pytest.fixture
def ours(binary, tmp_path):
    """The outputs on a target, or None where the run is refused."""

    def run(path, inputs, target):
        np.savez(tmp_path / "in.npz", **{f"input_{index}": value for index, value in enumerate(inputs)})
        arguments = ["run", path, "--input", tmp_path / "in.npz", "--target", target, "-o", tmp_path / "out.npz"]
        done = subprocess.run([binary, *arguments], capture_output=True)
        assert done.returncode in (0, 2), path
        return None if done.returncode else arrays(tmp_path / "out.npz")

    return run


def errors(binary, path, *flags, severities=("error",)):
    done = subprocess.run([binary, "check", path, "--json", *flags], capture_output=True)
    return [each["message"] for each in json.loads(done.stdout)["problems"] if each["severity"] in severities]


def random_like(value, random):
    if value.dtype.kind not in "iu" or value.dtype.itemsize > 2:
        return value
    return random.integers(value.min(), value.max(), value.shape, value.dtype, endpoint=True) if value.size else value


@pytest.mark.parametrize(("target", "oracle"), [("micro-host", micro_outputs), ("litert-host", litert_outputs)])
def test_quantized_operators_give_the_same_bits_on_other_inputs(ours, shared, target, oracle):
    random, compared, wrong = np.random.default_rng(16), 0, []
    for path in sorted((shared / "corpus/ops").rglob("*_q[iu]*.tflite")):
        inputs = [random_like(value, random) for value in arrays(path.with_suffix(".in.npz"))]
        if (expected := oracle(path.read_bytes(), inputs)) is not None:
            compared += 1
            if not are_equal(ours(path, inputs, target), expected):
                wrong.append(path.name)
    assert wrong == []
    assert compared > 200


def activations(model):
    graph = model.subgraphs[0]
    return [graph.tensors[index] for index in [*graph.inputs, *graph.outputs]]


def rescale_output(model, inputs):
    quantization = activations(model)[-1].quantization
    if quantization and quantization.scale is not None:
        quantization.scale = quantization.scale * 1.5
        return inputs
    return None


def shift_zero(position):
    def shift(model, inputs):
        quantization = activations(model)[position].quantization
        if quantization and quantization.zeroPoint is not None:
            quantization.zeroPoint = quantization.zeroPoint + (1 if quantization.zeroPoint[0] <= 0 else -1)
            return inputs
        return None

    return shift


def raise_rank(rank):
    def widen(model, inputs):
        for tensor in activations(model):
            shape = [] if tensor.shape is None else list(tensor.shape)
            tensor.shape, tensor.shapeSignature = [1] * (rank - len(shape)) + shape, None
        return [value.reshape(tensor.shape) for value, tensor in zip(inputs, activations(model), strict=False)]

    return widen


def retype(old, new):
    def change(model, inputs):
        changed = [tensor for tensor in activations(model) if tensor.type == old]
        for tensor in changed:
            tensor.type = new
            if tensor.quantization and tensor.quantization.zeroPoint is not None:
                tensor.quantization.zeroPoint = (tensor.quantization.zeroPoint + 128) * (new == UINT8)
        return [value.astype(DTYPES[new]) if value.dtype == DTYPES[old] else value for value in inputs] * bool(changed)

    return change


def quantize_to(kind):
    def change(model, inputs):
        changed = [tensor for tensor in activations(model) if tensor.type == 0]
        steps = 16 if kind == INT8 else 2048
        for tensor in changed:
            tensor.type, tensor.quantization = kind, schema.QuantizationParametersT(scale=[1 / steps], zeroPoint=[0])
        stored = [(value * steps).astype(DTYPES[kind]) if value.dtype == "f4" else value for value in inputs]
        return stored * bool(changed)

    return change


MUTATIONS = {
    "scale": rescale_output,
    "input zero": shift_zero(0),
    "output zero": shift_zero(-1),
    "rank 5": raise_rank(5),
    "rank 6": raise_rank(6),
    "int16": retype(INT8, INT16),
    "uint8": retype(INT8, UINT8),
    "int32": retype(0, INT32),
    "quantized": quantize_to(INT8),
    "quantized to int16": quantize_to(INT16),
}


def one_case_of_each_kind(paths):
    """By operator and type, of those that TFLite Micro runs."""
    kinds = set()
    for path in paths:
        model = unpacked(path.read_bytes())
        graph = model.subgraphs[0]
        kind = model.operatorCodes[0].builtinCode, *(tensor.type for tensor in activations(model))
        if len(model.subgraphs) > 1 or len(graph.operators) > 1 or kind in kinds:
            continue
        inputs = arrays(path.with_suffix(".in.npz"))
        kinds.add(kind)
        if micro_outputs(path.read_bytes(), inputs, 1 << 20):
            yield path, inputs


@pytest.mark.parametrize("half", [0, 1])
def test_micro_refuses_what_check_says_on_other_ranks_types_and_scales(binary, ours, shared, tmp_path, half):
    mutant, compared, wrong = tmp_path / "mutant.tflite", 0, []
    families = sorted(path for path in (shared / "corpus/ops").iterdir() if path.is_dir())[half::2]
    for path, original in one_case_of_each_kind(path for each in families for path in sorted(each.glob("*.tflite"))):
        for name, mutate in MUTATIONS.items():
            model = unpacked(path.read_bytes())
            if not (inputs := mutate(model, original)):
                continue
            mutant.write_bytes(packed(model))
            said = errors(binary, mutant, "--target", "micro-host")
            # Some mutants are no valid model on any runtime.
            if errors(binary, mutant, severities=("error", "warning") if said else ("warning",)):
                continue
            compared += 1
            expected = micro_outputs(mutant.read_bytes(), inputs, 1 << 20)
            if expected is None:
                agrees = bool(said) or ours(mutant, inputs, "micro-host") is None
            elif said:
                agrees = not are_equal(ours(mutant, inputs, "reference"), expected)
            else:
                agrees = are_equal(ours(mutant, inputs, "micro-host"), expected)
            if not agrees:
                wrong.append(f"{path.stem} {name}: {'runs' if expected else 'refuses'} {said}")
    assert not wrong, "\n".join(wrong)
    assert compared > 150


def test_xnnpack_takes_the_operators_that_we_say(binary, shared):
    wrong = {}
    for path in sorted([*(shared / "corpus/real").rglob("*.tflite"), *(shared / "corpus/ops").rglob("*.tflite")]):
        taken = xnnpack_operators(path.read_bytes())
        if taken is None:
            continue
        report = json.loads(subprocess.check_output([binary, "info", path, "--target", "litert-host", "--json"]))
        left_out = {each["operator"] for each in report["fit"]["delegate"]["left_out"]}
        graph = unpacked(path.read_bytes()).subgraphs[0]
        # The plan does not show what only feeds a variable, or is worked out as the model loads.
        seen, needed = [], set(graph.outputs)
        live = set(graph.inputs if graph.inputs is not None else [])
        for index, op in reversed(list(enumerate(graph.operators or []))):
            if op.outputs is not None and needed & set(op.outputs):
                needed |= set(op.inputs if op.inputs is not None else [])
                seen.insert(0, index)
        for index in seen:
            op = graph.operators[index]
            if op.inputs is not None and live & set(op.inputs):
                live |= set(op.outputs)
                if (index in taken) == (f"op:0:{index}" in left_out):
                    wrong.setdefault(path.stem, []).append((index, index in taken))
    assert not wrong, str(wrong)


def test_the_faults_of_the_corpus(binary, ours, shared):
    faults = shared / "corpus/faults"
    for name, words in ("micro_transpose_rank6", "5 axes"), ("micro_reduce_max_scales", "scale"):
        assert words in errors(binary, faults / f"{name}.tflite", "--target", "micro-host")[0]
    assert required_bytes(binary, faults / "batch_matmul_scratch.tflite", "micro-host") == 9664
    plain = faults / "lut_plain.tflite"
    port = activations(unpacked(plain.read_bytes()))[0]
    inputs = [np.random.default_rng(0).integers(-128, 128, port.shape).astype(DTYPES[port.type])]
    assert errors(binary, faults / "lut_compressed.tflite", "--target", "micro") == []
    assert are_equal(ours(faults / "lut_compressed.tflite", inputs, "micro"), micro_outputs(plain.read_bytes(), inputs))


def required_bytes(binary, path, target):
    report = json.loads(subprocess.check_output([binary, "info", path, "--target", target, "--json"]))
    return report["fit"]["arena"]["required_bytes"]


@pytest.mark.parametrize("corpus", ["real", "ops"])
def test_arenas_are_the_smallest_that_micro_accepts(binary, shared, corpus):
    checked = 0
    for path in sorted((shared / "corpus" / corpus).rglob("*.tflite")):
        if (
            subprocess.run([binary, "check", path, "--target=micro-host"], capture_output=True).returncode == 0
            and micro_stream(path.read_bytes(), []) == []
        ):
            size = json.loads(subprocess.check_output([binary, "info", path, "--target=micro-host", "--json"]))["fit"][
                "arena"
            ]["required_bytes"]
            assert is_smallest_arena(path.read_bytes(), size), path.name
            checked += 1
    assert checked > 40


def test_arenas_are_those_of_builds_for_a_cortex_m4(binary, shared):
    measured = json.loads((DATA / "cortex_m4_arenas.json").read_text())
    assert len(measured) >= 15
    for name, sizes in measured.items():
        assert {target: required_bytes(binary, shared / "corpus" / name, target) for target in sizes} == sizes, name


def test_litert_gives_the_integers_of_the_wheel_for_arm(ours, shared):
    for name, digest in json.loads((DATA / "litert_arm64_digests.json").read_text()).items():
        path = shared / "corpus" / name
        outputs = ours(path, arrays(path.with_suffix(".in.npz")), "litert")
        assert hashlib.sha256(b"".join(value.tobytes() for value in outputs)).hexdigest()[:16] == digest, name


def with_pruned_weights(data):
    """Gives the only DECODE of a model other operands: a mask with a bit for each weight, and the values that stay."""
    model, random = unpacked(data), np.random.default_rng(1)
    graph = model.subgraphs[0]
    decode = graph.operators[0]
    mask = random.random(np.prod(graph.tensors[decode.outputs[0]].shape)) < 0.4
    header = np.array([2, 1, 0, 0, 1] + [0] * 11, "u1")
    contents = np.packbits(mask), np.concatenate([header, random.integers(0, 256, mask.sum(), "u1")])
    for index, content in zip(decode.inputs, contents, strict=True):
        graph.tensors[index].shape = [content.size]
        model.buffers[graph.tensors[index].buffer].data = content
    return packed(model)


@pytest.mark.parametrize("scheme", [bytes, with_pruned_weights])
def test_decoded_weights(binary, ours, shared, tmp_path, scheme):
    plain = (shared / "corpus/faults/lut_plain.tflite").read_bytes()
    model = unpacked(plain)
    weights = int(model.subgraphs[0].operators[0].inputs[1])
    spec = compression.SpecBuilder().add_tensor(0, weights).with_lut(4, compression.spec.PerChannel(0)).build()
    data = scheme(bytes(compression.compress(plain, spec)))
    assert b"TFLM_DECODE" in data
    (tmp_path / "decode.tflite").write_bytes(data)
    port = activations(model)[0]
    inputs = [np.random.default_rng(0).integers(-128, 128, port.shape).astype(DTYPES[port.type])]
    assert are_equal(ours(tmp_path / "decode.tflite", inputs, "micro-host"), micro_outputs(data, inputs))
    assert is_smallest_arena(data, required_bytes(binary, tmp_path / "decode.tflite", "micro-host"))
