"""The random operators, seeded. The third invocation shows where each left its stream."""

import numpy as np
from ai_edge_litert.schema_py_generated import RngAlgorithm

from ..builder import Case, options


def seeds(m):
    seed, seed2 = m.random("int64", 2)
    return options("RandomOptions", seed=seed, seed2=seed2)


def floats(op, *shape):
    m = Case(op, "x".join(map(str, shape)), stateful=True)
    return m.outputs(m.op(op, [m.input(np.array(shape, np.int32))], seeds(m), type="float32"))


def multinomial(type, samples):
    m = Case("MULTINOMIAL", type, stateful=True)
    logits = 2 * m.random("float32", 3, 9)
    logits[1, ::2] = -np.inf
    return m.outputs(m.op(m.tested_op, [m.input(logits), m.constant(samples, "int32")], seeds(m), type=type))


def bits(algorithm, state_size, type):
    m = Case("STABLEHLO_RNG_BIT_GENERATOR", f"{type}_{algorithm.lower()}_state{state_size}")
    state = m.random("uint64", state_size)
    state[1] |= 0xFFFFFFFE  # the counter carries into its upper word
    outputs = [m.tensor("uint64", state.shape), m.tensor(type, (3, 5))]
    table = options("StablehloRngBitGeneratorOptions", algorithm=getattr(RngAlgorithm, algorithm))
    m.connect(m.tested_op, [m.input(state)], outputs, table)
    return m.outputs(*outputs)


def cases():
    yield floats("RANDOM_UNIFORM", 4, 8)
    yield floats("RANDOM_UNIFORM", 3, 7)
    # For an odd count LiteRT writes past the end of its output.
    yield floats("RANDOM_STANDARD_NORMAL", 4, 8)
    yield floats("RANDOM_STANDARD_NORMAL", 2, 7)
    yield multinomial("int64", 16)
    yield multinomial("int32", 7)
    for type in "uint32", "int64":
        yield bits("DEFAULT", 2, type)
        yield bits("PHILOX", 3, type)
        yield bits("THREEFRY", 2, type)
