"""The StableHLO operators that LiteRT has kernels for."""

import numpy as np

from ..builder import Case, options


def elementwise(op, type):
    m = Case(f"STABLEHLO_{op}", type, oracle="BUILTIN")
    a, b = m.random(type, 3, 2, 5), m.random(type, 3, 2, 5)
    if op == "SHIFT_LEFT":
        b %= 8 * b.itemsize
    return m.outputs(m.op(m.tested_op, [m.input(a), m.input(b)]))


def region(m, op, type):
    with m.subgraph() as index:
        a, b = m.parameter(type), m.parameter(type)
        m.outputs(m.op(op, [a, b]) if op else b)
    return index


def pad(variant, type, low, high, interior):
    m = Case("STABLEHLO_PAD", f"{type}_{variant}")
    table = options("StablehloPadOptions", edge_padding_low=low, edge_padding_high=high, interior_padding=interior)
    return m.outputs(m.op(m.tested_op, [m.input(m.random(type, 4, 5, 3)), m.input(m.random(type))], table))


def reduce_window(body, type, initial):
    m = Case("STABLEHLO_REDUCE_WINDOW", f"{type}_{body.lower()}", oracle="BUILTIN")
    draws = {name: m.rng.integers(1, 3, 3) for name in ("window_strides", "base_dilations", "window_dilations")}
    table = options(
        "StablehloReduceWindowOptions",
        window_dimensions=m.rng.integers(1, 4, 3),
        padding=m.rng.integers(-1, 3, 6),
        body_subgraph_index=region(m, body, type),
        **draws,
    )
    return m.outputs(m.op(m.tested_op, [m.input(m.random(type, 7, 8, 9)), m.constant(initial, type)], table))


# The shapes of the indices and of all windows, the axis of index vectors, and the windows', dropped and indexed axes.
LAYOUTS = {
    "rows": ((7, 1), (7, 6, 4), 1, [1, 2], [0], [0]),
    "blocks": ((2, 3, 2), (2, 3, 2, 3), 2, [2, 3], [0], [1, 0]),
    "vectorsfirst": ((2, 6), (3, 6, 2), 0, [0, 2], [1], [1, 2]),
    "columns": ((3, 4, 1), (5, 3, 4, 2), 2, [0, 3], [2], [2]),
}
OPERAND = 5, 6, 4


def gather(layout, type, index_type):
    m = Case("STABLEHLO_GATHER", f"{type}_{layout}")
    indices, windows, vector_axis, window_axes, dropped, indexed = LAYOUTS[layout]
    sizes = [windows[axis] for axis in window_axes]
    sizes.insert(dropped[0], 1)
    table = options(
        "StablehloGatherOptions",
        offset_dims=window_axes,
        collapsed_slice_dims=dropped,
        start_index_map=indexed,
        index_vector_dim=vector_axis,
        slice_sizes=sizes,
    )
    inputs = [m.input(m.random(type, *OPERAND)), m.input(m.rng.integers(-2, 8, indices, index_type))]
    return m.outputs(m.op(m.tested_op, inputs, table, shape=windows))


def scatter(layout, type, body):
    m = Case("STABLEHLO_SCATTER", f"{type}_{layout}_{(body or 'replace').lower()}")
    indices, windows, vector_axis, window_axes, dropped, indexed = LAYOUTS[layout]
    table = options(
        "StablehloScatterOptions",
        update_window_dims=window_axes,
        inserted_window_dims=dropped,
        scatter_dims_to_operand_dims=indexed,
        index_vector_dim=vector_axis,
        update_computation_subgraph_index=region(m, body and f"STABLEHLO_{body}", type),
    )
    values = m.random(type, *OPERAND), m.rng.integers(-1, 6, indices, np.int32), m.random(type, *windows)
    return m.outputs(m.op(m.tested_op, [m.input(array) for array in values], table))


def without_vector_axis(make):
    """StableHLO lets a last axis of size 1 be left off the indices. LiteRT then reads outside them."""
    m = make()
    m.stand_in = make()
    m.name += "_implicit"
    m.input_values[1] = m.input_values[1][..., 0]
    m.graph.tensors[m.graph.inputs[1]].shape.pop()
    return m


def cases():
    yield without_vector_axis(lambda: gather("columns", "float32", np.int32))
    yield without_vector_axis(lambda: scatter("columns", "float32", "ADD"))

    for op in "ADD", "MULTIPLY", "MAXIMUM", "MINIMUM":
        yield from (elementwise(op, type) for type in ("float32", "float16", "int8", "uint32", "int64", "bool"))
    yield from (elementwise("AND", type) for type in ("int8", "int32", "bool"))
    yield from (elementwise("SHIFT_LEFT", type) for type in ("int8", "int16", "int32"))

    yield pad("edges", "float32", [1, 0, 2], [0, 3, 1], [0, 0, 0])
    yield pad("interior", "int16", [1, 0, 2], [0, 3, 1], [2, 0, 1])
    yield pad("cropped", "float32", [-1, -2, 0], [2, -1, -1], [0, 0, 0])
    yield pad("cropped_interior", "int8", [-2, -4, 1], [-1, 2, -3], [2, 1, 1])

    yield reduce_window("STABLEHLO_ADD", "float32", 0.5)
    yield reduce_window("STABLEHLO_MULTIPLY", "int32", 1)
    yield reduce_window("STABLEHLO_MAXIMUM", "int8", -100)
    yield reduce_window("MINIMUM", "float32", 0.25)
    yield reduce_window("LOGICAL_OR", "bool", False)
    yield reduce_window("STABLEHLO_AND", "bool", True)

    for layout in LAYOUTS:
        yield gather(layout, "float32", np.int32)
        yield gather(layout, "int8", np.int64)
        yield scatter(layout, "float32", "ADD")
        yield scatter(layout, "int32", None)
    yield from (scatter("blocks", "int16", body) for body in ("MULTIPLY", "MAXIMUM", "MINIMUM"))
