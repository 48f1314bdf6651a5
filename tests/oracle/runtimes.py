"""The real runtimes, each call in a process of its own, since they abort on much that they cannot run."""

import ctypes
import os
import pickle
import signal

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from tflite_micro import runtime

M_PERTURB = -6  # glibc then fills what it allocates with the complement of a byte


def isolated(function, *arguments):
    """The result, or None after an exception, a crash or 20 seconds."""
    source, sink = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            os.dup2(1, 2)
            for number in (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGALRM):
                signal.signal(number, signal.SIG_DFL)
            signal.alarm(20)
            with os.fdopen(sink, "wb") as file:
                pickle.dump(function(*arguments), file)
        finally:
            os._exit(0)
    os.close(sink)
    with os.fdopen(source, "rb") as file:
        data = file.read()
    os.waitpid(child, 0)
    return pickle.loads(data) if data else None


def unpacked(data):
    return schema.ModelT.InitFromPackedBuf(data, 0)


def packed(model):
    builder = flatbuffers.Builder(0)
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def arrays(path):
    with np.load(path) as stored:
        return [stored[key] for key in stored.files]


def are_equal(actual, expected):
    def is_equal(a, b):
        if a.size != b.size or b.dtype.kind != "f":
            return np.array_equal(a.ravel(), b.ravel())
        return np.allclose(a.ravel(), b.ravel(), 1e-4, 1e-4, equal_nan=True)

    return actual is not None and all(map(is_equal, actual, expected))


def micro_stream(data, frames, arena=1 << 23):
    """The outputs of each invocation in a row."""

    def run():
        # A device's arena starts as zeros, and SPACE_TO_BATCH_ND pads with what it finds there.
        ctypes.CDLL(None).mallopt(M_PERTURB, 0xFF)
        machine = runtime.Interpreter.from_bytes(data, arena_size=arena)
        count = schema.Model.GetRootAs(data).Subgraphs(0).OutputsLength()
        results = []
        for inputs in frames:
            for index, value in enumerate(inputs):
                machine.set_input(value, index)
            machine.invoke()
            results.append([machine.get_output(index).copy() for index in range(count)])
        return results

    return isolated(run)


def micro_outputs(data, inputs, arena=1 << 23):
    results = micro_stream(data, [inputs], arena)
    return results and results[0]


def is_smallest_arena(data, size):
    rounded = -(-size // 16) * 16
    return micro_stream(data, [], rounded) == [] and micro_stream(data, [], rounded - 16) is None


def litert_outputs(data, inputs):
    def run():
        machine = Interpreter(model_content=data, num_threads=1)
        for detail, value in zip(machine.get_input_details(), inputs, strict=True):
            if -1 in detail["shape_signature"]:
                machine.resize_tensor_input(detail["index"], value.shape)
        machine.allocate_tensors()
        for detail, value in zip(machine.get_input_details(), inputs, strict=True):
            machine.set_tensor(detail["index"], value)
        machine.invoke()
        return [machine.get_tensor(detail["index"]) for detail in machine.get_output_details()]

    return isolated(run)


def xnnpack_operators(data):
    """The first subgraph's operators that lie between a delegate node's inputs and its outputs."""

    def plan():
        machine = Interpreter(model_content=data, num_threads=1)
        machine.allocate_tensors()
        return machine._get_ops_details()

    nodes = isolated(plan)
    if nodes is None:
        return None
    writers = {tensor: node for node in nodes if node["op_name"] != "DELEGATE" for tensor in node["outputs"]}
    taken = set()
    for delegate in (node for node in nodes if node["op_name"] == "DELEGATE"):
        pending = set(delegate["outputs"])
        while pending:
            node = writers.get(pending.pop())
            if node and node["index"] not in taken:
                taken.add(node["index"])
                pending |= set(node["inputs"]) - set(delegate["inputs"])
    return taken
