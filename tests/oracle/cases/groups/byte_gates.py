"""The LSTM with 8-bit gates, which has 12 intermediate tensors."""

from ..builder import Case, affine, options


def lstm(variant, batches, depth, cells, outputs, *, coupled=True, peepholes=False, zero_points=0, gain=1, **fields):
    """`gain` scales the products that are rounded to 8 bits: a large one saturates them, and a tiny one gives zeros."""
    m = Case("LSTM", f"qi8_bytegates_{variant}", stateful=True)

    def zero():
        return m.rng.integers(-zero_points, zero_points, endpoint=True)

    def near(scale):
        return scale * m.rng.uniform(0.7, 1.4)

    def matrix(rows, columns):
        return m.constant(m.random("int8", rows, columns), quantization=affine(near(0.02 / columns**0.5)))

    def vector():
        return m.constant(m.random("int16", cells), quantization=affine(near(2**-14)))

    def bias(size, largest):
        return m.constant(m.rng.integers(-largest, largest, size), "int32", affine(1e-6))

    def gates(make, count=4):
        return [None if coupled and gate == 0 else make() for gate in range(count)]

    def state(type, size, quantization):
        tensor = m.tensor(type, (batches, size), quantization)
        m.graph.tensors[tensor.index].isVariable = True
        return tensor

    output = affine(near(0.004), zero())
    inputs = [m.input(m.random("int8", batches, depth), affine(near(1 / 128), zero()))]
    inputs += gates(lambda: matrix(cells, depth)) + gates(lambda: matrix(cells, outputs))
    inputs += gates(vector, 3) if peepholes else [None] * 3
    inputs += [*gates(lambda: bias(cells, 1 << 23)), matrix(outputs, cells), bias(outputs, 1 << 19)]
    inputs += [state("int8", outputs, output), state("int16", cells, affine(2**-15)), *gates(vector)]
    table = options("LSTMOptions", fused_activation_function=4, **fields)
    result = m.op("LSTM", inputs, table, shape=(batches, outputs), quantization=output)
    parts = [affine(near(scale) / gain, zero()) for _ in range(4) for scale in (0.004, 0.02, 0.01)]
    m.graph.operators[-1].intermediates = [m.tensor("int8", (0,), part).index for part in parts]
    return m.outputs(result)


def cases():
    yield lstm("small", 1, 5, 4, 3)
    yield lstm("wide", 3, 40, 70, 33, zero_points=20)
    yield lstm("more_outputs", 2, 17, 16, 24, zero_points=5)
    yield lstm("input_gate", 2, 9, 20, 11, coupled=False, zero_points=20)
    yield lstm("peepholes", 2, 9, 20, 20, coupled=False, peepholes=True)
    yield lstm("clipped", 4, 12, 24, 16, zero_points=20, cell_clip=0.4, proj_clip=0.15)
    yield lstm("loose_clips", 4, 12, 24, 16, cell_clip=3, proj_clip=9)
    yield lstm("saturated", 2, 12, 24, 16, zero_points=100, gain=8)
    yield lstm("no_variance", 2, 12, 8, 16, gain=1e-4)
