"""CALL, and the StableHLO operators that call subgraphs."""

import numpy as np

from ..builder import Case, options


def composite(m, inputs, body):
    with m.subgraph() as decomposition:
        m.outputs(body(*[m.parameter(tensor.type, tensor.shape) for tensor in inputs]))
    table = options(
        "StableHLOCompositeOptions", name="test.op", decomposition_subgraph_index=decomposition, composite_attributes=[]
    )
    return m.op("STABLEHLO_COMPOSITE", inputs, table)


def swap_halves(m, x):
    halves = [m.tensor(x.type, (x.shape[0], x.shape[1] // 2)) for _ in range(2)]
    m.connect("SPLIT", [m.constant(1, "int32"), x], halves, options("SplitOptions", num_splits=2))
    return m.op("CONCATENATION", halves[::-1], options("ConcatenationOptions", axis=1), shape=x.shape)


def reverse(m, x, axis):
    return m.op("REVERSE_V2", [x, m.constant([axis], "int32")])


def composites():
    m = Case("STABLEHLO_COMPOSITE", "f32")
    yield m.outputs(composite(m, [m.input(m.random("float32", 3, 6))], lambda x: swap_halves(m, x)))

    m = Case("STABLEHLO_COMPOSITE", "f32_nested")
    x = m.input(m.random("float32", 3, 6))
    yield m.outputs(composite(m, [x], lambda y: reverse(m, composite(m, [y], lambda z: swap_halves(m, z)), 0)))


def branch_case(index):
    m = Case("STABLEHLO_CASE", f"f32_index{index}".replace("-", "minus"), oracle="BUILTIN")
    inputs = [m.input(np.array(index, np.int32)), m.input(m.random("float32", 3, 6))]
    branches = []
    for body in lambda x: reverse(m, x, 0), lambda x: reverse(m, x, 1), lambda x: swap_halves(m, x):
        with m.subgraph() as branch:
            m.outputs(body(m.parameter("float32", (3, 6))))
        branches.append(branch)
    table = options("StablehloCaseOptions", branch_subgraph_indices=branches)
    return m.outputs(m.op("STABLEHLO_CASE", inputs, table, type="float32", shape=(3, 6)))


def loop(op, table):
    """Swaps the halves of x and adds a constant, n times."""
    m = Case("STABLEHLO_WHILE", "f32")
    inputs = [m.input(np.array(5, np.int32)), m.input(m.random("float32", 3, 6))]
    with m.subgraph() as condition:
        n, _ = [m.parameter(tensor.type, tensor.shape) for tensor in inputs]
        m.outputs(m.op("GREATER", [n, m.constant(0, "int32")], type="bool"))
    with m.subgraph() as body:
        n, x = [m.parameter(tensor.type, tensor.shape) for tensor in inputs]
        step = m.constant(m.random("float32", 3, 6))
        m.outputs(m.op("STABLEHLO_ADD", [n, m.constant(-1, "int32")]), m.op("STABLEHLO_ADD", [swap_halves(m, x), step]))
    outputs = [m.tensor(tensor.type, tensor.shape) for tensor in inputs]
    m.connect(op, inputs, outputs, options(table, cond_subgraph_index=condition, body_subgraph_index=body))
    return m.outputs(*outputs)


def plain_call(inlined):
    m = Case("CALL", "f32")
    x = m.input(m.random("float32", 3, 6))
    if inlined:
        return m.outputs(swap_halves(m, x))
    with m.subgraph() as callee:
        m.outputs(swap_halves(m, m.parameter(x.type, x.shape)))
    return m.outputs(m.op("CALL", [x], options("CallOptions", subgraph=callee)))


def cases():
    call = plain_call(inlined=False)
    call.stand_in = plain_call(inlined=True)
    yield call
    stablehlo_loop = loop("STABLEHLO_WHILE", "StablehloWhileOptions")
    stablehlo_loop.stand_in = loop("WHILE", "WhileOptions")
    yield stablehlo_loop
    yield from composites()
    yield from map(branch_case, (0, 1, 2, 7, -1))
