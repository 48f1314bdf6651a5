"""Small Circle files, written by ONE's own schema package."""

from dataclasses import dataclass

import flatbuffers
import numpy as np
from circle_schema import circle

TYPES = circle.TensorType.TensorType


@dataclass
class Fed:
    """An input of the model, with the value that tests give it."""

    value: np.ndarray
    variable: bool = False


@dataclass
class Packed:
    """A constant of a type that numpy lacks."""

    type: str
    shape: tuple
    data: bytes
    scale: float | None = None
    zero_point: int = 0


def table(name, /, **fields):
    made = getattr(getattr(circle, name), f"{name}T")()
    for field, value in fields.items():
        assert hasattr(made, field), field
        setattr(made, field, value)
    return made


def write(path, operator, operands, output_shape, options=None, *, custom=None, old_code=False, **fields):
    """An operand is Fed, Packed, an array for a constant, or None. Gives the values of the model's inputs."""
    buffers, tensors, fed = [table("Buffer")], [], {}

    def add(operand):
        if operand is None:
            return -1
        tensor = table("Tensor", name=f"t{len(tensors)}")
        if isinstance(operand, Packed):
            tensor.type, tensor.shape, data = getattr(TYPES, operand.type), list(operand.shape), operand.data
            if operand.scale:
                tensor.quantization = table(
                    "QuantizationParameters", scale=[operand.scale], zeroPoint=[operand.zero_point]
                )
        else:
            value = operand.value if isinstance(operand, Fed) else operand
            tensor.type, tensor.shape, data = getattr(TYPES, value.dtype.name.upper()), value.shape, value.tobytes()
        if not isinstance(operand, Fed):
            tensor.buffer = len(buffers)
            buffers.append(table("Buffer", data=np.frombuffer(data, np.uint8)))
        elif operand.variable:
            tensor.isVariable = True
        else:
            fed[len(tensors)] = operand.value
        tensors.append(tensor)
        return len(tensors) - 1

    op = table("Operator", inputs=[add(operand) for operand in operands], outputs=[len(tensors)])
    tensors.append(table("Tensor", name="result", shape=list(output_shape)))
    if options:
        op.builtinOptionsType = getattr(circle.BuiltinOptions.BuiltinOptions, options)
        op.builtinOptions = table(options, **fields)
    number = getattr(circle.BuiltinOperator.BuiltinOperator, "CUSTOM" if custom else operator)
    code = table("OperatorCode", deprecatedBuiltinCode=number, builtinCode=0 if old_code else number)
    if custom:
        code.customCode, op.customOptions = operator, list(custom)
    graph = table("SubGraph", name="main", tensors=tensors, inputs=list(fed), outputs=op.outputs, operators=[op])
    save(path, [code], graph, buffers)
    return list(fed.values())


def write_microscaled_product(path, kind, x_shape, y_shape):
    """Both inputs are quantized to the MX type and multiplied in it, and the product is dequantized."""
    shape = [*x_shape[:-1], y_shape[-1]]

    def microscaled(dimensions, axis):
        tag = circle.QuantizationDetails.QuantizationDetails.MXQuantization
        quantization = table("QuantizationParameters", detailsType=tag, details=table("MXQuantization", axis=axis))
        return table("Tensor", shape=dimensions, type=getattr(TYPES, kind), quantization=quantization)

    tensors = [table("Tensor", name="x", shape=x_shape), table("Tensor", name="y", shape=y_shape)]
    tensors += [
        microscaled(x_shape, -1),
        microscaled(y_shape, -2),
        microscaled(shape, -1),
        table("Tensor", name="z", shape=shape),
    ]
    numbers = [
        getattr(circle.BuiltinOperator.BuiltinOperator, name) for name in ("QUANTIZE", "BATCH_MATMUL", "DEQUANTIZE")
    ]
    codes = [table("OperatorCode", deprecatedBuiltinCode=number, builtinCode=number) for number in numbers]
    steps = [(0, [0], 2), (0, [1], 3), (1, [2, 3], 4), (2, [4], 5)]
    operators = [table("Operator", opcodeIndex=code, inputs=inputs, outputs=[output]) for code, inputs, output in steps]
    save(
        path,
        codes,
        table("SubGraph", tensors=tensors, inputs=[0, 1], outputs=[5], operators=operators),
        [table("Buffer")],
    )


def save(path, codes, graph, buffers):
    builder = flatbuffers.Builder()
    builder.Finish(table("Model", operatorCodes=codes, subgraphs=[graph], buffers=buffers).Pack(builder), b"CIR0")
    path.write_bytes(builder.Output())


def read(path):
    return circle.Model.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
