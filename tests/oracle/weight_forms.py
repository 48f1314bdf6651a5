"""One small model for each way to store a layer's weights."""

import itertools

import numpy as np
from cases.builder import Case, affine, blockwise, options

WINDOW = {"stride_h": 1, "stride_w": 1}
# The input's shape, the weights', their channel axis, the output's shape, and the options.
LAYERS = {
    "FULLY_CONNECTED": ((3, 64), (8, 64), 0, (3, 8), options("FullyConnectedOptions")),
    "CONV_2D": ((1, 4, 4, 8), (8, 3, 3, 8), 0, (1, 4, 4, 8), options("Conv2DOptions", **WINDOW)),
    "DEPTHWISE_CONV_2D": (
        (1, 4, 4, 8),
        (1, 3, 3, 8),
        3,
        (1, 4, 4, 8),
        options("DepthwiseConv2DOptions", depth_multiplier=1, **WINDOW),
    ),
    "TRANSPOSE_CONV": ((1, 4, 4, 8), (8, 3, 3, 8), 0, (1, 4, 4, 8), options("TransposeConvOptions", **WINDOW)),
    "BATCH_MATMUL": ((2, 3, 64), (64, 8), 1, (2, 3, 8), options("BatchMatMulOptions")),
    "EMBEDDING_LOOKUP": (None, (8, 64), 0, (3, 64), None),
    "DEQUANTIZE": (None, (8, 64), 0, (8, 64), None),
}
STEPS = {"float32": None, "int8": 1 / 64, "int16": 1 / 16384}
LEVELS = {"int8": 128, "int4": 8, "int2": 2}


def layer(op, activations, stored, spread):
    shape, sizes, axis, result, table = LAYERS[op]
    m = Case(op, f"{activations}_{stored}_{spread}")
    scales = np.geomspace(0.02, 0.2, {"tensor": 1, "channel": 8, "block": 16}[spread]) / LEVELS[stored]
    quantization = (
        blockwise(m.constant(scales.reshape(8, 2), "float16"), 32)
        if spread == "block"
        else affine(scales, 0, axis * (spread == "channel"))
    )
    weights, step = m.constant(m.random(stored, *sizes).clip(-127), stored, quantization), STEPS[activations]
    if op == "DEQUANTIZE":
        return m.outputs(
            m.op(
                "ADD",
                [m.input(m.random("float32", *result) / 99), m.op(op, [weights], type="float32")],
                options("AddOptions"),
            )
        )
    if op == "EMBEDDING_LOOKUP":
        return m.outputs(m.op(op, [m.input(np.int32([7, 0, 4])), weights], type="float32", shape=result))
    inputs = [m.input(m.random(activations, *shape), step and affine(step)), weights]
    if op != "BATCH_MATMUL":
        inputs.append(
            m.constant(
                np.zeros(8),
                {"int8": "int32", "int16": "int64"}.get(activations, activations),
                step and affine(scales[:8] * step),
            )
        )
    if op == "TRANSPOSE_CONV":
        inputs = [m.constant(np.int32(result)), weights, inputs[0], inputs[2]]
    return m.outputs(
        m.op(
            op,
            inputs,
            table,
            type=activations,
            shape=result,
            quantization=step and affine(step * (0.25 if spread == "tensor" else 2)),
        )
    )


def weight_forms():
    for op, activations, stored, spread in itertools.product(LAYERS, STEPS, LEVELS, ("tensor", "channel", "block")):
        if (LAYERS[op][0] or activations == "float32") and (spread != "block" or LAYERS[op][1] == (8, 64)):
            yield layer(op, activations, stored, spread)
