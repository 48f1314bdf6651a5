"""float16 and bfloat16, in each operator that LiteRT computes them in.

NumPy files cannot hold bfloat16, so each case casts float32 inputs down and its result back up.
"""

import numpy as np

from ..builder import Case, options

SHAPE = 4, 6
COMPARISONS = "LESS", "GREATER", "EQUAL", "NOT_EQUAL", "LESS_EQUAL", "GREATER_EQUAL"
UNARY = "NEG", "FLOOR", "ROUND", "TANH", "LOGISTIC"
BINARY = "MAXIMUM", "MINIMUM", "ATAN2", *COMPARISONS[:2]
FLOAT16_UNARY = "SIN", "COS", "GELU", "SOFTMAX"
FLOAT16_BINARY = "ADD", "MUL", *COMPARISONS[2:]
TABLES = {
    "ADD": options("AddOptions"),
    "MUL": options("MulOptions"),
    "GELU": options("GeluOptions"),
    "GELU_approximate": options("GeluOptions", approximate=True),
    "SOFTMAX": options("SoftmaxOptions", beta=1),
    "SOFTMAX_beta": options("SoftmaxOptions", beta=0.3),
    "CONCATENATION": options("ConcatenationOptions", axis=1),
    "GATHER": options("GatherOptions", axis=1),
}
# The constant that follows the input.
MOVES = {
    "GATHER": [5, 0, 2],
    "GATHER_ND": [[3, 1], [0, 4]],
    "PAD": [[1, 0], [2, 1]],
    "REVERSE_V2": [1],
    "TRANSPOSE": [1, 0],
}


def in_halves(op, type, operands, constant=None, variant=""):
    m = Case(op, type + variant)
    values = [3 * m.random("float32", *SHAPE) for _ in range(operands)]
    # Pairs that are equal only once they are rounded.
    values[-1][0] = values[0][0] * np.float32(1.00001)
    inputs = [m.op("CAST", [m.input(array)], type=type) for array in values]
    if constant:
        inputs.append(m.constant(constant, "int32"))
    if op in COMPARISONS:
        return m.outputs(m.op(op, inputs, type="bool"))
    result = inputs[0] if op == "CAST" else m.op(op, inputs, TABLES.get(op + variant))
    return m.outputs(m.op("CAST", [result], type="float32"))


def cases():
    for type in "float16", "bfloat16":
        yield from (in_halves(op, type, 1) for op in ("CAST", *UNARY))
        yield from (in_halves(op, type, 2) for op in ("CONCATENATION", *BINARY))
        yield from (in_halves(op, type, 1, constant) for op, constant in MOVES.items())
    yield from (in_halves(op, "float16", 1) for op in FLOAT16_UNARY)
    yield from (in_halves(op, "float16", 2) for op in FLOAT16_BINARY)
    yield in_halves("GELU", "float16", 1, variant="_approximate")
    yield in_halves("SOFTMAX", "float16", 1, variant="_beta")
