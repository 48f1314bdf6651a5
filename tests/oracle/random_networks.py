"""Random convolutional networks on one image, with pads, pools, residual links, joins and transposes."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

TYPES = {"f4": schema.TensorType.FLOAT32, "i1": schema.TensorType.INT8, "i4": schema.TensorType.INT32}


class RandomNetwork:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.dtype = "f4" if seed % 4 == 3 else "i1"
        self.graph = schema.SubGraphT(tensors=[], operators=[])
        self.model = schema.ModelT(version=3, operatorCodes=[], subgraphs=[self.graph], buffers=[schema.BufferT()])
        self.shape = [1, self.pick(24, 33, 48), self.pick(8, 13, 16), self.pick(1, 3, 4)]
        self.graph.inputs = [value := self.tensor(self.shape)]
        for _ in range(self.pick(3, 5, 8)):
            value = self.pick(self.convolve, self.expand, self.pool, self.pad, self.residual, self.join, self.detour)(
                value
            )
        self.graph.outputs = [value]

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def sample(self):
        return self.values(self.shape, self.dtype)

    def values(self, shape, dtype):
        return (self.random.integers(-127, 128, shape) / (128 if dtype == "f4" else 1)).astype(dtype)

    def tensor(self, shape, dtype=None, scale=0.05, zero=-3, data=None):
        tensor = schema.TensorT(shape=list(shape), type=TYPES[dtype or self.dtype])
        if self.dtype == "i1" and scale:
            tensor.quantization = schema.QuantizationParametersT(scale=[scale], zeroPoint=[zero])
        if data is not None:
            tensor.buffer = len(self.model.buffers)
            self.model.buffers.append(schema.BufferT(data=data.ravel().view("u1")))
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def integers(self, numbers):
        return self.tensor(np.shape(numbers), "i4", 0, data=np.array(numbers, "i4"))

    def operator(self, name, inputs, shape, table=None, **fields):
        number = getattr(schema.BuiltinOperator, name)
        self.model.operatorCodes.append(schema.OperatorCodeT(deprecatedBuiltinCode=number, builtinCode=number))
        op = schema.OperatorT(opcodeIndex=len(self.graph.operators), inputs=inputs, outputs=[self.tensor(shape)])
        if table:
            op.builtinOptionsType = getattr(schema.BuiltinOptions, table)
            op.builtinOptions = getattr(schema, table + "T")(**fields)
        self.graph.operators.append(op)
        return op.outputs[0]

    def window(self, value, size, keeps_size):
        shape = self.graph.tensors[value].shape
        stride, valid = (1, 0) if keeps_size or min(shape[1:3]) <= size else (self.pick(1, 2, 2, 3), self.pick(0, 0, 1))
        return [1, *(-(-(side - valid * (size - 1)) // stride) for side in shape[1:3])], {
            "padding": valid,
            "strideH": stride,
            "strideW": stride,
        }

    def convolve(self, value, channels=None, keeps_size=False, depthwise=False):
        depth = self.graph.tensors[value].shape[3]
        channels, size, dilation = (
            depth if depthwise else channels or self.pick(4, 8, 16),
            self.pick(1, 2, 3, 3, 5),
            self.pick(1, 1, 2),
        )
        shape, fields = self.window(value, (size - 1) * dilation + 1, keeps_size)
        sizes = [1, size, size, depth] if depthwise else [channels, size, size, depth]
        scale, bias_type = 1 / (80 * size * np.sqrt(1 if depthwise else depth)), self.dtype.replace("i1", "i4")
        weights = self.tensor(sizes, None, scale, 0, self.values(sizes, self.dtype))
        bias = self.tensor([channels], bias_type, scale * 0.05, 0, self.values([channels], bias_type))
        fields |= {"dilationHFactor": dilation, "dilationWFactor": dilation} | (
            {"depthMultiplier": 1} if depthwise else {}
        )
        name, table = ("DEPTHWISE_CONV_2D", "DepthwiseConv2DOptions") if depthwise else ("CONV_2D", "Conv2DOptions")
        return self.operator(name, [value, weights, bias], [*shape, channels], table, **fields)

    def expand(self, value):
        return self.convolve(self.convolve(self.convolve(value, 48, True), depthwise=True), 4, True)

    def pool(self, value):
        size = self.pick(2, 3)
        shape, fields = self.window(value, size, False)
        name, channels = self.pick("MAX_POOL_2D", "AVERAGE_POOL_2D"), self.graph.tensors[value].shape[3]
        return self.operator(
            name, [value], [*shape, channels], "Pool2DOptions", filterHeight=size, filterWidth=size, **fields
        )

    def pad(self, value):
        amounts = [[0, 0], *[self.pick([1, 1], [0, 1], [2, 0])] * 2, [0, 0]]
        shape = np.add(self.graph.tensors[value].shape, np.sum(amounts, 1))
        return self.convolve(self.operator("PAD", [value, self.integers(amounts)], shape))

    def residual(self, value):
        shape = self.graph.tensors[value].shape
        branch = self.convolve(
            self.operator("RELU", [self.convolve(value, 16, True)], [*shape[:3], 16]), shape[3], True
        )
        return self.operator("ADD", self.pick([value, branch], [branch, value]), shape, "AddOptions")

    def join(self, value):
        parts, axis = [self.convolve(value, 4, True) for _ in range(2)], self.pick(1, 3)
        shape = np.multiply(self.graph.tensors[parts[0]].shape, np.eye(4, dtype=int)[axis] + 1)
        return self.operator("CONCATENATION", parts, shape, "ConcatenationOptions", axis=axis)

    def detour(self, value):
        shape = self.graph.tensors[value].shape
        planar = np.take(shape, [0, 3, 1, 2])
        moved = self.operator("TRANSPOSE", [value, self.integers([0, 3, 1, 2])], planar)
        offsets = self.tensor([shape[3], 1, 1], data=self.values([shape[3]], self.dtype))
        added = self.operator("ADD", [moved, offsets], planar, "AddOptions")
        return self.operator("TRANSPOSE", [added, self.integers([0, 2, 3, 1])], shape)
