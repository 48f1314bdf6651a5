"""`--target` against the real runtimes, on inputs and models that the acceptance suites do not have."""

import json
import subprocess

import numpy as np
import pytest
from runtimes import arrays, is_smallest_arena, litert_outputs, micro_outputs, packed, unpacked, xnnpack_operators

INT32, UINT8, INT16, INT8 = 2, 3, 7, 9
DTYPES = {0: "f4", INT32: "i4", UINT8: "u1", INT16: "i2", INT8: "i1"}


@pytest.fixture
def quick(binary):
    """The same commands, which start many times as fast without Qt."""
    return binary.with_name("flatlens_without_qt")


@pytest.fixture
def ours(quick, tmp_path):
    """The outputs on a target, or None where the run is refused."""

    def run(path, inputs, target):
        np.savez(tmp_path / "in.npz", **{f"input_{index}": value for index, value in enumerate(inputs)})
        arguments = ["run", path, "--input", tmp_path / "in.npz", "--target", target, "-o", tmp_path / "out.npz"]
        done = subprocess.run([quick, *arguments], capture_output=True)
        assert done.returncode in (0, 2), path
        return None if done.returncode else arrays(tmp_path / "out.npz")

    return run


def errors(quick, path, *flags, severities=("error",)):
    done = subprocess.run([quick, "check", path, "--json", *flags], capture_output=True)
    return [each["message"] for each in json.loads(done.stdout)["problems"] if each["severity"] in severities]


def are_equal(actual, expected):
    def is_equal(a, b):
        if a.size != b.size or b.dtype.kind != "f":
            return np.array_equal(a.ravel(), b.ravel())
        return np.allclose(a.ravel(), b.ravel(), 1e-4, 1e-4, equal_nan=True)

    return actual is not None and all(map(is_equal, actual, expected))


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


MUTATIONS = {
    "scale": rescale_output,
    "input zero": shift_zero(0),
    "output zero": shift_zero(-1),
    "rank 5": raise_rank(5),
    "rank 6": raise_rank(6),
    
    "int16": retype(INT8, INT16),
    "uint8": retype(INT8, UINT8),
    "int32": retype(0, INT32),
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
def test_micro_refuses_what_check_says_on_other_ranks_types_and_scales(quick, ours, shared, tmp_path, half):
    mutant, compared, wrong = tmp_path / "mutant.tflite", 0, []
    families = sorted(path for path in (shared / "corpus/ops").iterdir() if path.is_dir())[half::2]
    for path, original in one_case_of_each_kind(path for each in families for path in sorted(each.glob("*.tflite"))):
        for name, mutate in MUTATIONS.items():
            model = unpacked(path.read_bytes())
            if not (inputs := mutate(model, original)):
                continue
            mutant.write_bytes(packed(model))
            if errors(quick, mutant, severities=("error", "warning")):
                continue
            compared += 1
            expected = micro_outputs(mutant.read_bytes(), inputs, 1 << 20)
            said = errors(quick, mutant, "--target", "micro-host")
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


def test_xnnpack_takes_the_operators_that_we_say(quick, shared):
    wrong = {}
    for path in sorted([*(shared / "corpus/real").rglob("*.tflite"), *(shared / "corpus/ops").rglob("*.tflite")]):
        taken = xnnpack_operators(path.read_bytes())
        if taken is None:
            continue
        report = json.loads(subprocess.check_output([quick, "info", path, "--target", "litert-host", "--json"]))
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


def test_the_faults_of_the_corpus(quick, ours, shared):
    faults = shared / "corpus/faults"
    for name, words in ("micro_transpose_rank6", "5 axes"), ("micro_reduce_max_scales", "scale"):
        assert words in errors(quick, faults / f"{name}.tflite", "--target", "micro-host")[0]
    report = json.loads(subprocess.check_output([quick, "info", faults / "batch_matmul_scratch.tflite", "--target=micro-host", "--json"]))
    assert is_smallest_arena((faults / "batch_matmul_scratch.tflite").read_bytes(), report["fit"]["arena"]["required_bytes"])
    plain = faults / "lut_plain.tflite"
    port = activations(unpacked(plain.read_bytes()))[0]
    inputs = [np.random.default_rng(0).integers(-128, 128, port.shape).astype(DTYPES[port.type])]
    assert errors(quick, faults / "lut_compressed.tflite", "--target", "micro") == []
    assert are_equal(ours(faults / "lut_compressed.tflite", inputs, "micro"), micro_outputs(plain.read_bytes(), inputs))
