"""Functions of one integer tensor that are newer than TensorFlow Lite 2.19.1."""

import numpy as np

from ..builder import Case, affine


def spread(m, type, lowest):
    """Every int8 from `lowest` on, or a sample of the int16 with both ends."""
    highest = np.iinfo(type).max
    if type == "int8":
        return np.arange(lowest, highest + 1).astype(type)
    return np.array([lowest, lowest + 1, 0, highest, *m.rng.integers(lowest, highest, 500)], type)


def negated(type, variant, source=None, target=None):
    m = Case("NEG", f"{type}_{variant}")
    x = m.input(spread(m, type, np.iinfo(type).min), source and affine(*source))
    return m.outputs(m.op("NEG", [x], quantization=target and affine(*target)))


def root(type, variant, source, target):
    m = Case("SQRT", f"{type}_{variant}")
    x = m.input(spread(m, type, source[1]), affine(*source))
    return m.outputs(m.op("SQRT", [x], quantization=affine(*target)))


def cases():
    for type in "int8", "int16":
        yield negated(type, "plain")
        yield negated(type, "symmetric", (0.05, 0), (0.05, 0))
        yield negated(type, "rescaled", (0.05, 0), (0.031, 0))
    yield negated("int8", "asymmetric", (0.05, -20), (0.07, 19))
    yield root("int8", "whole_range", (0.1, -128), (0.02, -128))
    yield root("int8", "saturated", (0.37, -5), (0.041, 3))
    yield root("int16", "whole_range", (0.001, 0), (0.00018, 0))
    yield root("int16", "saturated", (0.25, 0), (0.002, 0))
