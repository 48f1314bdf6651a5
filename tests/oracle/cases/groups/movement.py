"""Further draws of the operators whose index arithmetic has many corners."""

import numpy as np

from ..builder import Case, affine, options

DRAWS = 8


def shape_of_rank(m, low, high):
    return m.rng.integers(1, 6, m.rng.integers(low, high + 1))


def moved(m, shape, constants, table=None):
    type = str(m.rng.choice(["int8", "int16", "int32", "int64"]))
    quantization = affine(0.5, 7) if type == "int8" else None
    inputs = [m.input(m.random(type, *shape), quantization), *[m.constant(c, "int32") for c in constants]]
    return m.outputs(m.op(m.tested_op, inputs, table, quantization=quantization))


def strided_slice(m):
    shape = shape_of_rank(m, 1, 4)
    terms = len(shape)
    shrunk = m.rng.random(terms) < 0.2
    begin = np.where(shrunk, m.rng.integers(-shape, shape), m.rng.integers(-7, 7, terms))
    strides = np.where(shrunk, 1, m.rng.choice([-3, -2, -1, 1, 2, 3], terms))
    end = m.rng.integers(-7, 7, terms)
    masks = {name: int(np.bitwise_or(*m.rng.integers(0, 16, 2))) for name in ("begin_mask", "end_mask")}
    table = options("StridedSliceOptions", shrink_axis_mask=int(shrunk @ (1 << np.arange(terms))), **masks)
    return moved(m, shape, [begin, end, strides], table)


def transpose(m):
    shape = shape_of_rank(m, 2, 5)
    shape[m.rng.integers(len(shape))] = m.rng.choice([1, 9, 131]) if len(shape) < 4 else 2
    return moved(m, shape, [m.rng.permutation(len(shape))])


def mirror_pad(m):
    shape, mode = shape_of_rank(m, 1, 3), m.rng.integers(2)
    paddings = m.rng.integers(0, shape + mode, (2, len(shape))).T
    return moved(m, shape, [paddings], options("MirrorPadOptions", mode=mode))


def space_to_batch(m):
    shape = shape_of_rank(m, 3, 4)
    block = m.rng.integers(1, 5, len(shape) - 2)
    before = m.rng.integers(0, 6, len(block))
    return moved(m, shape, [block, np.stack([before, -(shape[1:-1] + before) % block], 1)])


def batch_to_space(m):
    shape = shape_of_rank(m, 3, 4)
    block = m.rng.integers(1, 4, len(shape) - 2)
    shape[0] = block.prod() * m.rng.integers(1, 3)
    return moved(m, shape, [block, m.rng.integers(0, (shape[1:-1] * block + 1) // 2, (2, len(block))).T])


def suppression(m):
    """Scores are tied, and some boxes have no area."""
    boxes, scores = m.rng.integers(0, 6, (30, 4)).astype(np.float32), m.rng.integers(0, 5, 30).astype(np.float32)
    limits = [m.constant(limit, "float32") for limit in (0.5, 0.5, m.rng.choice([0, 0.5]))]
    outputs = [m.tensor(type, ()) for type in ("int32", "float32", "int32")]
    m.connect(m.tested_op, [m.input(boxes), m.input(scores), m.constant(20, "int32"), *limits], outputs)
    return m.outputs(*outputs)


def fourier(m):
    lengths = m.constant(1 << m.rng.integers([0, 1], 4), "int32")
    signal = m.input(m.random("float32", *shape_of_rank(m, 2, 3)))
    return m.outputs(m.op(m.tested_op, [signal, lengths], type="complex64"))


MAKERS = {
    "STRIDED_SLICE": strided_slice,
    "TRANSPOSE": transpose,
    "MIRROR_PAD": mirror_pad,
    "SPACE_TO_BATCH_ND": space_to_batch,
    "BATCH_TO_SPACE_ND": batch_to_space,
    "NON_MAX_SUPPRESSION_V5": suppression,
    "RFFT2D": fourier,
}


def cases():
    for op, make in MAKERS.items():
        yield from (make(Case(op, f"draw{draw}", oracle="BUILTIN")) for draw in range(DRAWS))
