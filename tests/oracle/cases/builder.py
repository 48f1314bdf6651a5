"""Assembles small models. Types are NumPy's names, and also "bfloat16", "int4" and "int2"."""

import zlib
from contextlib import contextmanager
from dataclasses import dataclass

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

PACKED_BITS = {"int4": 4, "int2": 2}


@dataclass
class Tensor:
    index: int
    type: str
    shape: tuple


def options(table, **fields):
    """A table by the schema's names: options("AddOptions", fused_activation_function=1)."""
    record = getattr(schema, table + "T")()
    for name, value in fields.items():
        first, *others = name.split("_")
        member = first + "".join(word.title() for word in others)
        assert hasattr(record, member), f"{table} has no {name}"
        setattr(record, member, value)
    return record


def affine(scale, zero_point=0, axis=0):
    scales = np.atleast_1d(scale).astype(np.float32)
    zero_points = np.broadcast_to(zero_point, scales.shape).astype(np.int64)
    return options("QuantizationParameters", scale=scales, zero_point=zero_points, quantized_dimension=axis)


def blockwise(scales, block_size):
    """`scales` is a constant of float16."""
    details = options("BlockwiseQuantization", scales=scales.index, zero_points=-1, block_size=block_size)
    kind = schema.QuantizationDetails.BlockwiseQuantization
    return options("QuantizationParameters", details_type=kind, details=details)


def stored_bytes(values, type):
    if type not in PACKED_BITS:
        return values.astype(type).tobytes()
    bits = np.unpackbits(values.astype(np.uint8).reshape(-1, 1), axis=1, count=PACKED_BITS[type], bitorder="little")
    return np.packbits(bits, bitorder="little").tobytes()


class Case:
    """A model with its inputs. Its random values depend on its name alone."""

    def __init__(self, op, variant, *, oracle="BUILTIN_REF", stateful=False):
        self.tested_op, self.name, self.oracle, self.stateful = op, f"{op}_{variant}", oracle, stateful
        self.rng = np.random.default_rng(zlib.crc32(self.name.encode()))
        self.model = options("Model", version=3, operator_codes=[], subgraphs=[], buffers=[options("Buffer")])
        self.stand_in = None  # for an operator that LiteRT lacks: a case that computes the same without it
        self.input_values = []
        self.op_names = []
        self.graph = self._new_subgraph()

    def random(self, type, *shape):
        """Floats from the standard normal distribution; integers from their type's whole range."""
        if type == "bool":
            return self.rng.random(shape) < 0.5
        if type in PACKED_BITS:
            half = 1 << (PACKED_BITS[type] - 1)
            return self.rng.integers(-half, half, shape, np.int8)
        if "int" in type:
            return self.rng.integers(np.iinfo(type).min, np.iinfo(type).max, shape, type, endpoint=True)
        return self.rng.standard_normal(shape).astype(type)

    def tensor(self, type, shape, quantization=None, buffer=0):
        index = len(self.graph.tensors)
        code = getattr(schema.TensorType, type.upper())
        fields = dict(name=f"t{index}", type=code, shape=list(shape), buffer=buffer, quantization=quantization)
        self.graph.tensors.append(options("Tensor", has_rank=True, **fields))
        return Tensor(index, type, tuple(shape))

    def parameter(self, type, shape=(), quantization=None):
        """An input of the current subgraph."""
        tensor = self.tensor(type, shape, quantization)
        self.graph.inputs.append(tensor.index)
        return tensor

    def input(self, values, quantization=None):
        """An input of the model, with the values it is run on."""
        self.input_values.append(np.asarray(values))
        return self.parameter(values.dtype.name, values.shape, quantization)

    def constant(self, values, type=None, quantization=None):
        values = np.asarray(values)
        type = type or values.dtype.name
        self.model.buffers.append(options("Buffer", data=np.frombuffer(stored_bytes(values, type), np.uint8)))
        return self.tensor(type, values.shape, quantization, len(self.model.buffers) - 1)

    def op(self, name, inputs, table=None, *, type=None, shape=None, quantization=None):
        """An operator with one output, which is like the first input unless told otherwise."""
        output = self.tensor(type or inputs[0].type, inputs[0].shape if shape is None else shape, quantization)
        self.connect(name, inputs, [output], table)
        return output

    def connect(self, name, inputs, outputs, table=None):
        """`None` omits an input. For "CUSTOM:name", `table` is the bytes of its custom options."""
        if name not in self.op_names:
            builtin, _, custom = name.partition(":")
            code = getattr(schema.BuiltinOperator, builtin)
            fields = dict(builtin_code=code, deprecated_builtin_code=min(code, 127), custom_code=custom or None)
            self.model.operatorCodes.append(options("OperatorCode", version=1, **fields))
            self.op_names.append(name)
        op = options("Operator", opcode_index=self.op_names.index(name), outputs=[t.index for t in outputs])
        op.inputs = [t.index if t else -1 for t in inputs]
        if isinstance(table, bytes | bytearray):
            op.customOptions = np.frombuffer(table, np.uint8)
        elif table:
            kind = table.__class__.__name__.removesuffix("T")
            if hasattr(schema.BuiltinOptions, kind):
                op.builtinOptionsType, op.builtinOptions = getattr(schema.BuiltinOptions, kind), table
            else:
                op.builtinOptions2Type, op.builtinOptions2 = getattr(schema.BuiltinOptions2, kind), table
        self.graph.operators.append(op)

    def outputs(self, *tensors):
        """Ends the current subgraph. The model's own outputs get their shapes from the run."""
        self.graph.outputs = [tensor.index for tensor in tensors]
        return self

    @contextmanager
    def subgraph(self):
        """Calls within the block add to a new subgraph, whose index it gives."""
        outer, self.graph = self.graph, self._new_subgraph()
        yield len(self.model.subgraphs) - 1
        self.graph = outer

    def file_bytes(self):
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def _new_subgraph(self):
        self.model.subgraphs.append(options("SubGraph", tensors=[], operators=[], inputs=[], outputs=[]))
        return self.model.subgraphs[-1]
