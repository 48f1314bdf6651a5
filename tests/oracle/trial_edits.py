"""Draws edits that a user might try, and holds what flatlens saves against LiteRT."""

import json
import os
import pickle
import random
import re
import signal
import subprocess

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from editing import trace, unpack

TYPES = ["FLOAT32", "FLOAT16", "INT8", "UINT8", "INT16", "INT32", "INT64", "BOOL"]
UNARY = [
    "ABS",
    "NEG",
    "SIGN",
    "CEIL",
    "FLOOR",
    "ROUND",
    "SIN",
    "COS",
    "EXP",
    "SQUARE",
    "RELU",
    "RELU6",
    "RELU_0_TO_1",
    "RELU_N1_TO_1",
    "LEAKY_RELU",
    "ELU",
    "GELU",
    "HARD_SWISH",
    "LOGISTIC",
    "TANH",
    "SOFTMAX",
    "LOG_SOFTMAX",
    "L2_NORMALIZATION",
    "QUANTIZE",
    "DEQUANTIZE",
    "CAST",
    "ZEROS_LIKE",
    "SQUEEZE",
    "AVERAGE_POOL_2D",
    "MAX_POOL_2D",
    "L2_POOL_2D",
    "SPACE_TO_DEPTH",
    "DEPTH_TO_SPACE",
    "LOGICAL_NOT",
    "FAKE_QUANT",
    "DENSIFY",
]
FAMILIES = [
    UNARY,
    [
        "ADD",
        "SUB",
        "MUL",
        "DIV",
        "MAXIMUM",
        "MINIMUM",
        "SQUARED_DIFFERENCE",
        "POW",
        "FLOOR_DIV",
        "FLOOR_MOD",
        "PRELU",
        "ADD_N",
        "LESS",
        "EQUAL",
        "CONCATENATION",
        "PACK",
        "BATCH_MATMUL",
    ],
    ["CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"],
    ["SUM", "MEAN", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD", "ARG_MAX", "CUMSUM", "REVERSE_V2", "EXPAND_DIMS"],
    ["PAD", "PADV2", "MIRROR_PAD"],
    ["RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"],
    ["RESHAPE", "TRANSPOSE", "TILE", "BROADCAST_TO", "GATHER", "GATHER_ND"],
    ["SELECT", "SELECT_V2"],
]
OPERATORS = {number: name for name, number in vars(schema.BuiltinOperator).items() if isinstance(number, int)}
OPTION_VALUES = {
    "fused_activation_function": ["NONE", "RELU", "RELU6", "RELU_N1_TO_1", "TANH", "SIGN_BIT"],
    "padding": ["SAME", "VALID"],
    "mode": ["REFLECT", "SYMMETRIC"],
}


# What only the values of a run can show: a bad index, size or divisor, or a loop that never ends.
BAD_VALUE = re.compile("is outside|by zero|negative|loop rounds|segment id")


def listed(values):
    return [] if values is None else [int(value) for value in values]


def text(numbers):
    return ",".join(map(str, numbers)) or "''"


class Drawer:
    def __init__(self, model, seed):
        self.model, self.random = model, random.Random(seed)
        self.index = self.random.choice([i for i, graph in enumerate(model.subgraphs) if graph.operators])
        self.graph = model.subgraphs[self.index]
        position = self.random.randrange(len(self.graph.operators))
        self.operator = self.graph.operators[position]
        self.op = f"op:{self.index}:{position}"
        operands = [t for t in listed(self.operator.inputs) + listed(self.operator.outputs) if t >= 0]
        chosen = self.random.choice(operands or [0])
        self.tensor, self.t = self.graph.tensors[chosen], f"t:{self.index}:{chosen}"

    def draw(self):
        kinds = [self.set_type, self.set_option, self.replace, self.insert, self.set_quantization] * 2
        kinds += [self.resize, self.connect, self.set_shape, self.set_value, self.other]
        return self.random.choice(kinds)()

    def set_type(self):
        return f"set-type {self.t} {self.random.choice(TYPES)}"

    def set_option(self):
        options = vars(self.operator.builtinOptions or self.operator.builtinOptions2 or self.operator)
        name, value = self.random.choice(list(options.items()) or [("none", 0)])
        name = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)
        if name.endswith("type"):
            values = TYPES
        elif isinstance(value, bool):
            values = [str(not value).lower()]
        else:
            values = OPTION_VALUES.get(name, [0.1, 0.5, 2, -1] if isinstance(value, float) else [-1, 0, 1, 2, 3])
        return f"set-option {self.op} {name} {self.random.choice(values)}"

    def replace(self):
        code = self.model.operatorCodes[self.operator.opcodeIndex]
        name = OPERATORS[max(code.builtinCode, code.deprecatedBuiltinCode)]
        family = next((family for family in FAMILIES if name in family), self.random.choice(FAMILIES))
        return f"replace-op {self.op} {self.random.choice(family)}"

    def insert(self):
        return f"insert-op {self.random.choice(UNARY)} {self.t}"

    def set_quantization(self):
        quantization = self.tensor.quantization
        scales = [0.05] if quantization is None or quantization.scale is None else quantization.scale
        factor = self.random.choice([0.1, 0.5, 1, 3])
        scales = [float(scale) * factor for scale in self.random.choice([scales, scales[:1]])]
        return f"set-quantization {self.t} {text(scales)} {self.random.choice([0, 0, 3, -128, 128])}"

    def changed(self, shape):
        shape = listed(shape) or [1]
        shape[self.random.choice([0, self.random.randrange(len(shape))])] += self.random.choice([1, 2, 4])
        return text(shape)

    def resize(self):
        main = self.model.subgraphs[0]
        chosen = self.random.choice(listed(main.inputs) or [0])
        return f"resize-input t:{chosen} {self.changed(main.tensors[chosen].shape)}"

    def connect(self):
        other = self.random.choice(["none", f"t:{self.index}:{self.random.randrange(len(self.graph.tensors))}"])
        return f"connect {self.op} {self.random.randrange(len(listed(self.operator.inputs)) + 1)} {other}"

    def set_shape(self):
        shape = listed(self.tensor.shape)
        shapes = [self.changed(shape), text([1, *shape]), text([1, 1, *shape]), text(shape[1:]), text(shape[::-1])]
        return f"set-shape {self.t} {self.random.choice(shapes)}"

    def set_value(self):
        return f"set-values {self.t} {self.random.choice([-1, 0, 1, 2, 7])} --at 0"

    def other(self):
        on_tensor = ["clear-quantization", "clear-data", "add-input", "add-output", "remove-output"]
        return self.random.choice(
            [f"{verb} {self.t}" for verb in on_tensor]
            + [f"bypass {self.op}", f"delete-op {self.op}", f"rescale-bias {self.op}", f"extract --op {self.op}"]
            + [f"set-version {self.op} {self.random.randint(1, 12)}", f"set-variable {self.t} true"]
            + [f"set-quantization-axis {self.t} {self.random.randrange(4)}"]
            + ["float-io", "strip-io", "fold-constants", "prune"]
        )


def in_child(function):
    """The result, or an exception. LiteRT aborts on some models, and never ends on others."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        signal.alarm(20)
        try:
            result = function()
        except Exception as error:
            result = RuntimeError(str(error))
        with os.fdopen(writer, "wb") as pipe:
            pickle.dump(result, pipe)
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        answer = pipe.read()
    status = os.waitpid(child, 0)[1]
    return pickle.loads(answer) if status == 0 else RuntimeError(f"LiteRT ends with status {status}")


def drawn_input(detail, usual):
    """The corpus's value where it still fits, since indices have to be valid."""
    shape, dtype, generator = tuple(detail["shape"]), detail["dtype"], np.random.default_rng(detail["index"])
    if usual is not None and usual.shape == shape and np.issubdtype(usual.dtype, dtype):
        return usual
    if np.issubdtype(dtype, np.floating):
        return generator.uniform(0.1, 1, shape).astype(dtype)
    return generator.integers(0, 100 if detail["quantization"][0] else 2, shape).astype(dtype)


def litert_run(path, usual, resolver):
    """Its inputs, and its outputs or the error of the invocation. An error of loading is raised."""
    interpreter = Interpreter(str(path), experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()
    details = interpreter.get_input_details()
    inputs = [drawn_input(detail, usual.get(f"input_{i}")) for i, detail in enumerate(details)]
    for detail, value in zip(details, inputs, strict=True):
        interpreter.set_tensor(detail["index"], value)
    try:
        interpreter.invoke()
    except RuntimeError as error:
        return inputs, error
    return inputs, [interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()]


def agree(ours, theirs):
    """LiteRT 2.4 rounds some layers differently from 2.19.1, by a step each."""
    if isinstance(theirs, Exception) or [a.shape for a in ours] != [b.shape for b in theirs]:
        return False
    for a, b in zip(ours, theirs, strict=True):
        if a.dtype.kind in "SO":
            continue
        a, b, largest = a.astype(complex), b.astype(complex), np.abs(b[np.isfinite(b)].astype(complex)).max(initial=0)
        limit = 2e-3 * largest + 1e-6 if theirs[0].dtype.kind in "fc" else 1 + largest / 50
        with np.errstate(invalid="ignore"):
            if not np.all((np.abs(a - b) <= limit) | (a == b) | (np.isnan(a) & np.isnan(b))):
                return False
    return True


def starts_as_rounding(path, inputs, ours):
    """Whether the first difference is one step of a FULLY_CONNECTED, which the layers after it can magnify."""
    model, theirs = unpack(path), trace(path, inputs)
    for operator in model.subgraphs[0].operators:
        a, b = ours[str(operator.outputs[0])], theirs(operator.outputs[0])
        if not np.array_equal(a, b):
            is_dense = isinstance(operator.builtinOptions, schema.FullyConnectedOptionsT)
            return is_dense and a.shape == b.shape and a.dtype.kind != "f" and np.abs(a.astype(int) - b).max() == 1
    return False


def takes_indices(path):
    """Whether the model takes wide integers, whose usual values may not suit it once it is edited."""
    graph = unpack(path).subgraphs[0]
    return any(graph.tensors[i].type in (schema.TensorType.INT32, schema.TensorType.INT64) for i in graph.inputs)


def disagreement(binary, path, usual, folder):
    """What is wrong with a model that flatlens finds no error in, or None."""
    results = []
    for resolver in (OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES, OpResolverType.AUTO):
        results.append(in_child(lambda resolver=resolver: litert_run(path, usual, resolver)))
        if isinstance(results[-1], Exception):
            return f"LiteRT does not load it: {results[-1]}"
    inputs, theirs = results[0]
    np.savez(folder / "in.npz", **{f"input_{i}": value for i, value in enumerate(inputs)})
    command = [binary, "run", path, *(["-i", folder / "in.npz"] if inputs else []), "-o", folder / "out.npz"]
    ran = subprocess.run([*command, "--max-iterations", "10000"], capture_output=True, text=True, errors="replace")
    if ran.returncode != 0:
        both_fail = isinstance(theirs, Exception) and takes_indices(path)
        return None if both_fail or BAD_VALUE.search(ran.stderr) else f"flatlens does not run it: {ran.stderr}"
    if isinstance(theirs, Exception):
        return f"LiteRT does not run it: {theirs}"
    ours = list(np.load(folder / "out.npz").values())
    if agree(ours, theirs):
        return None
    reference = in_child(lambda: litert_run(path, usual, OpResolverType.BUILTIN_REF))
    if not isinstance(reference, Exception) and agree(ours, reference[1]):
        return None
    subprocess.run([*command, "--dump", folder / "all.npz"], capture_output=True, check=True)
    return None if starts_as_rounding(path, inputs, np.load(folder / "all.npz")) else "the outputs differ"


def models_of(shared, corpus):
    folder = shared / "corpus" / corpus
    cases = json.loads((folder / "manifest.json").read_text())
    paths = [folder / case["file"] for case in cases if case["format"] == "tflite" and case["oracle"]]
    return [path for path in paths if path.stat().st_size < 400_000]


def trial(binary, paths, seed, folder):
    """The model, the edit, whether it was saved, and what is wrong with the result."""
    path = random.Random(seed).choice(paths)
    edit, saved = Drawer(unpack(path), seed).draw(), folder / "edited.tflite"
    done = subprocess.run([binary, "edit", path, "-e", edit, "-o", saved], capture_output=True)
    if done.returncode != 0:
        return path, edit, False, None if done.returncode == 2 else "the edit crashes"
    inputs = path.with_suffix(".in.npz")
    usual = dict(np.load(inputs)) if inputs.exists() else {}
    fault = disagreement(binary, saved, usual, folder)
    # Some models of the corpus are beyond LiteRT 2.4 or its Python package as they are.
    return path, edit, True, fault if fault and not disagreement(binary, path, usual, folder) else None
