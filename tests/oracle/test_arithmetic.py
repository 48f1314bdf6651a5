"""Seeded draws of scales, zero points and shapes, far more than the corpus has, compared with LiteRT."""

import numpy as np
import pytest
from cases.archive import invocations
from cases.builder import Case, affine, options

DRAWS = 40
BYTES = ["int8", "uint8"]
QUANTIZED = [*BYTES, "int16"]


@pytest.fixture
def agrees(flatlens, tmp_path):
    """Compares the outputs of the third invocation, so that state counts too."""

    def check(case):
        runs = invocations(case)
        expected = [next(runs) for _ in range(3)][-1]
        model, inputs, result = (tmp_path / name for name in ("model.tflite", "in.npz", "out.npz"))
        model.write_bytes(case.file_bytes())
        np.savez(inputs, **{f"input_{i}": values for i, values in enumerate(case.input_values)})
        flatlens("run", model, "--input", inputs, "--kernels", "reference", "--repeat", 3, "-o", result)
        for index, (got, want) in enumerate(zip(np.load(result).values(), expected, strict=True)):
            if want.dtype.kind == "f":
                np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5, strict=True, err_msg=f"output {index}")
            else:
                np.testing.assert_array_equal(got, want, strict=True, err_msg=f"output {index}")

    return check


def spanning(case, type, low, high):
    """A quantization whose values span a range between `low` and `high` wide."""
    width = np.exp(case.rng.uniform(np.log(low), np.log(high)))
    return affine(width / 2 ** np.iinfo(type).bits, 0 if type == "int16" else case.random(type, 1))


def factor(case, type):
    """Later releases than 2.19.1 make some int16 multipliers in double. With powers of two, both ways are exact."""
    exponent = case.rng.uniform(-2, 2)
    return 2.0 ** (round(exponent) if type == "int16" else exponent)


def every_value(type):
    limits = np.iinfo(type)
    return np.arange(limits.min, limits.max + 1, 1 if limits.bits == 8 else 17).astype(type)


def each(ops, types):
    return [(op, type) for op in ops.split() for type in types]


@pytest.mark.parametrize(
    "op, type",
    each("RELU RELU6 LEAKY_RELU TANH LOGISTIC QUANTIZE", QUANTIZED)
    + each("RELU_0_TO_1 RELU_N1_TO_1 HARD_SWISH GELU", BYTES)
    + each("ELU EXP LOG RSQRT ABS", ["int8"])
    + each("ABS", ["int16"]),
)
def test_function_of_every_value(agrees, op, type):
    case, outputs = Case(op, type), []
    for draw in range(DRAWS):
        source, target = spanning(case, type, 0.5, 12 if op == "EXP" else 120), spanning(case, type, 1, 50)
        if type == "int16" and op in ("TANH", "LOGISTIC"):
            source, target = affine(2.0 ** (draw - 14)) if draw < 5 else source, affine(2**-15)
        elif op == "LOGISTIC":
            target = affine(1 / 256, np.iinfo(type).min)
        elif type == "int16" and op != "QUANTIZE":
            target = affine(2**-12 * factor(case, type))
        values = every_value(type)
        table = {
            "LEAKY_RELU": options("LeakyReluOptions", alpha=factor(case, type) * case.rng.choice([-1, 1])),
            "GELU": options("GeluOptions", approximate=draw % 2 == 0),
        }.get(op)
        x = case.input(values[values >= source.zeroPoint[0]] if op == "RSQRT" else values, source)
        outputs.append(case.op(op, [x], table, quantization=target))
    agrees(case.outputs(*outputs))


@pytest.mark.parametrize(
    "op, type",
    each("ADD SUB MUL", QUANTIZED) + each("EQUAL LESS GREATER_EQUAL", BYTES) + each("SQUARED_DIFFERENCE", ["int8"]),
)
def test_function_of_pairs(agrees, op, type):
    case, outputs = Case(op, type), []
    compares = op in ("EQUAL", "LESS", "GREATER_EQUAL")
    for draw in range(DRAWS):
        shape = case.rng.integers(2, 7, 4)
        a, b = (
            case.input(case.random(type, *np.where(case.rng.random(4) < 0.7, shape, 1)), spanning(case, type, 0.5, 20))
            for _ in "ab"
        )
        fused = op in ("ADD", "SUB", "MUL")
        table = options(f"{op.title()}Options", fused_activation_function=draw % 4) if fused else None
        target = None if compares else spanning(case, type, 2, 100)
        outputs.append(case.op(op, [a, b], table, type="bool" if compares else type, quantization=target))
    agrees(case.outputs(*outputs))


@pytest.mark.parametrize("op", ["ADD", "SUB"])
def test_int16_with_powers_of_two(agrees, op):
    case, outputs = Case(op, "powers"), []
    for gap in range(-6, 7):
        a, b = (case.input(case.random("int16", 200), affine(2.0 ** (min(g, 0) - 10))) for g in (gap, -gap))
        outputs.append(case.op(op, [a, b], options(f"{op.title()}Options"), quantization=affine(2.0**-10)))
    agrees(case.outputs(*outputs))


@pytest.mark.parametrize("target", BYTES)
def test_narrowing_product(agrees, target):
    case = Case("MUL", target)
    a, b = (case.input(case.random("int16", 2000), affine(2**-15)) for _ in "ab")
    middle = affine(2**-7, np.iinfo(target).min + 128)
    agrees(case.outputs(case.op("MUL", [a, b], options("MulOptions"), type=target, quantization=middle)))


@pytest.mark.parametrize(
    "op, type, target",
    [("SOFTMAX", type, target) for type in QUANTIZED for target in sorted({type, "int16"})]
    + [(op, type, type) for op, type in each("LOG_SOFTMAX L2_NORMALIZATION", BYTES)],
)
def test_rows(agrees, op, type, target):
    case, outputs = Case(op, type + target), []
    limits = np.iinfo(target)
    fixed = {
        "SOFTMAX": affine(2**-15) if type == "int16" else affine(2.0**-limits.bits, limits.min),
        "LOG_SOFTMAX": affine(1 / 16, limits.max),
        "L2_NORMALIZATION": affine(1 / 128, limits.min + 128),
    }[op]
    for _ in range(DRAWS):
        x = case.input(case.random(type, 8, case.rng.integers(1, 300)), spanning(case, type, 0.1, 2000))
        table = options("SoftmaxOptions", beta=factor(case, type)) if op == "SOFTMAX" else None
        outputs.append(case.op(op, [x], table, type=target, quantization=fixed))
    agrees(case.outputs(*outputs))


@pytest.mark.parametrize("op, type", each("MEAN", QUANTIZED) + each("SUM", ["uint8"]) + each("REDUCE_PROD", ["int8"]))
def test_reductions(agrees, op, type):
    case, outputs = Case(op, type), []
    for draw in range(DRAWS):
        shape = case.rng.integers(1, 3 if op == "REDUCE_PROD" else 9, 4)
        x = case.input(case.random(type, *shape), spanning(case, type, 1, 4))
        axes = case.constant(case.rng.integers(-4, 4, draw % 3 + 1), "int32")
        table = options("ReducerOptions", keep_dims=draw % 2 == 0)
        outputs.append(case.op(op, [x, axes], table, quantization=spanning(case, type, 1, 40)))
    agrees(case.outputs(*outputs))


@pytest.mark.parametrize(
    "op", ["ADD", "MUL", "DIV", "MAXIMUM", "MINIMUM", "POW", "FLOOR_MOD", "NOT_EQUAL", "LESS_EQUAL"]
)
def test_special_floats(agrees, op):
    case = Case(op, "special")
    values = np.array([0, -0.0, 1, -2.5, 3e38, np.inf, -np.inf, np.nan], np.float32)
    a, b = case.input(values[:, None].copy()), case.input(values)
    table = options(f"{op.title()}Options") if op in ("ADD", "MUL", "DIV") else None
    agrees(case.outputs(case.op(op, [a, b], table, type="bool" if "EQUAL" in op else None)))


def variable(case, type, shape, quantization=None):
    tensor = case.tensor(type, shape, quantization)
    case.graph.tensors[tensor.index].isVariable = True
    return tensor


def small(case, *shape):
    return case.constant(case.random("float32", *shape) * 0.3)


def lstm_weights(case, depth, cells, recurrent_shape):
    matrices = [small(case, cells, depth) for _ in range(4)] + [small(case, *recurrent_shape) for _ in range(4)]
    return matrices + [small(case, cells) for _ in range(7)] + [None, None]


@pytest.mark.parametrize("kind", ["RNN", "LSTM"])
@pytest.mark.parametrize("aux_has_weights", [False, True])
@pytest.mark.parametrize("time_major", [False, True])
def test_second_input_of_bidirectional_layers(agrees, kind, aux_has_weights, time_major):
    case = Case(f"BIDIRECTIONAL_SEQUENCE_{kind}", "aux")
    batches, depth, cells = 2, 19, 5
    shape = (3, batches, depth) if time_major else (batches, 3, depth)
    x, aux = (case.input(case.random("float32", *shape)) for _ in "xa")
    if kind == "RNN":
        inputs = []
        for _ in "fb":
            inputs += [small(case, cells, depth), small(case, cells, cells), small(case, cells)]
            inputs.append(variable(case, "float32", (batches, cells)))
    else:
        inputs = [tensor for _ in "fb" for tensor in lstm_weights(case, depth, cells, (cells, cells))]
        inputs += [variable(case, "float32", (batches, cells)) for _ in range(4)]
    aux_weights = [small(case, cells, depth) if aux_has_weights else None for _ in range(2 if kind == "RNN" else 8)]
    outputs = [case.tensor("float32", (*shape[:2], cells)) for _ in "fb"]
    table = options(f"BidirectionalSequence{kind}Options", fused_activation_function=4, time_major=time_major)
    case.connect(case.tested_op, [x, *inputs, aux, *aux_weights], outputs, table)
    agrees(case.outputs(*outputs))


def test_lstm_with_diagonal_recurrence(agrees):
    case = Case("UNIDIRECTIONAL_SEQUENCE_LSTM", "diagonal")
    x = case.input(case.random("float32", 2, 4, 6))
    states = [variable(case, "float32", (2, 5)) for _ in "oc"]
    table = options("UnidirectionalSequenceLSTMOptions", fused_activation_function=4, diagonal_recurrent_tensors=True)
    agrees(case.outputs(case.op(case.tested_op, [x, *lstm_weights(case, 6, 5, (5,)), *states], table)))


@pytest.mark.parametrize("time_major", [False, True])
@pytest.mark.parametrize("cell_exponent", [-9, -11, -15])
@pytest.mark.parametrize("normalizes", [False, True])
def test_integer_lstm_with_peepholes_and_projection(agrees, time_major, cell_exponent, normalizes):
    case = Case("UNIDIRECTIONAL_SEQUENCE_LSTM", f"{time_major}{cell_exponent}{normalizes}")
    batches, depth, cells, size = 3, 18, 20, 7

    def weights(type, *shape):
        return case.constant(case.random(type, *shape), quantization=affine(0.7 / 2 ** np.iinfo(type).bits))

    def bias(length):
        return case.constant(case.rng.integers(-3000, 3000, length), "int32", affine(1e-5))

    shape = (5, batches, depth) if time_major else (batches, 5, depth)
    inputs = [case.input(case.random("int8", *shape), affine(0.02, 11))]
    inputs += [weights("int8", cells, length) for length in (depth, size) for _ in range(4)]
    inputs += [weights("int16", cells) for _ in range(3)] + [bias(cells) for _ in range(4)]
    inputs += [weights("int8", size, cells), bias(size), variable(case, "int8", (batches, size), affine(0.008, -9))]
    inputs.append(variable(case, "int16", (batches, cells), affine(2.0**cell_exponent)))
    inputs += [weights("int16", cells) if normalizes else None for _ in range(4)]
    table = options("UnidirectionalSequenceLSTMOptions", fused_activation_function=4, time_major=time_major)
    output = case.op(case.tested_op, inputs, table, quantization=affine(0.008, -9))
    scales = [affine(3e-4)] * 4 + [affine(0.007, 6)]
    case.graph.operators[0].intermediates = [case.tensor("int16", (0,), scale).index for scale in scales]
    agrees(case.outputs(output))


def test_basic_lstm_of_bytes(agrees):
    case = Case("LSTM", "basic")
    batches, depth, cells = 3, 9, 16
    unit, state = affine(2**-7, 128), affine(2**-11)
    inputs = [
        case.input(case.random("uint8", batches, depth), unit),
        case.input(case.random("uint8", batches, cells), unit),
        case.constant(case.random("uint8", 4 * cells, depth + cells), quantization=affine(0.01, 120)),
        case.constant(case.rng.integers(-9000, 9000, 4 * cells), "int32", affine(0.01 / 128)),
        case.input(case.random("int16", batches, cells) // 4, state),
    ]
    outputs = [case.tensor(type, (1,), scale) for type, scale in [("uint8", unit), ("int16", state)] * 2]
    case.connect("LSTM", inputs, outputs, options("LSTMOptions", fused_activation_function=4, kernel_type=1))
    agrees(case.outputs(*outputs))
