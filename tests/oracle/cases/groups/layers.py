"""The narrow weights of language models, and MediaPipe's transposed convolution."""

import numpy as np

from ..builder import Case, affine, blockwise, options

ROWS, DEPTH, UNITS = 3, 128, 12


def blockwise_product(block):
    """LiteRT's reference kernels have no blockwise weights."""
    m = Case("FULLY_CONNECTED", f"hybrid_int4_blockwise{block}", oracle="BUILTIN")
    scales = m.constant(m.rng.uniform(0.01, 0.1, (UNITS, DEPTH // block)), "float16")
    weights = m.constant(m.random("int4", UNITS, DEPTH), "int4", blockwise(scales, block))
    inputs = [m.input(m.random("float32", ROWS, DEPTH)), weights, m.constant(m.random("float32", UNITS))]
    return m.outputs(m.op("FULLY_CONNECTED", inputs, options("FullyConnectedOptions")))


def int2_product(type, per_channel):
    kind = {"float32": "hybrid", "int8": "qi8", "int16": "qi16"}[type]
    m = Case("FULLY_CONNECTED", f"{kind}_int2" + "_perchannel" * per_channel)
    scales = m.rng.uniform(0.03, 0.15, UNITS if per_channel else 1)
    real = type == "float32"
    x = m.input(m.random(type, ROWS, DEPTH), None if real else affine(0.5))
    weights = m.constant(m.random("int2", UNITS, DEPTH), "int2", affine(scales))
    table = options("FullyConnectedOptions", asymmetric_quantize_inputs=per_channel)
    return m.outputs(m.op("FULLY_CONNECTED", [x, weights, None], table, quantization=None if real else affine(1.1)))


def int16x8_matmul(adj_y):
    m = Case("BATCH_MATMUL", "qi16_int8" + "_adjy" * adj_y)
    x = m.input(m.random("int16", 2, ROWS, DEPTH), affine(0.003))
    y = m.constant(m.random("int8", *((UNITS, DEPTH) if adj_y else (2, DEPTH, UNITS))), quantization=affine(0.02))
    return m.outputs(m.op("BATCH_MATMUL", [x, y], options("BatchMatMulOptions", adj_y=adj_y), quantization=affine(0.1)))


def mediapipe_transposed(padding, size, stride):
    """LiteRT has this operator only in XNNPACK, which takes the output's shape from the file."""
    m = Case("Convolution2DTransposeBias", f"f32_{padding}_{size}x{size}", oracle="XNNPACK")
    inputs = [m.input(m.random("float32", 1, 4, 6, 5)), m.constant(m.random("float32", 7, size, size, 5))]
    inputs.append(m.constant(m.random("float32", 7)))
    extra = 0 if padding == "same" else size - stride
    packed = np.array([1 if padding == "same" else 2, stride, stride], np.int32).tobytes()
    shape = (1, 4 * stride + extra, 6 * stride + extra, 7)
    return m.outputs(m.op("CUSTOM:Convolution2DTransposeBias", inputs, packed, shape=shape))


def cases():
    yield from map(blockwise_product, (32, 64))
    for type in "float32", "int8", "int16":
        for per_channel in False, True:
            yield int2_product(type, per_channel)
    yield from map(int16x8_matmul, (False, True))
    yield mediapipe_transposed("same", 2, 2)
    yield mediapipe_transposed("same", 4, 2)
    yield mediapipe_transposed("valid", 3, 2)
