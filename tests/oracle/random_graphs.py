"""Random graphs for the arena's plan."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema


class RandomModel:
    """Vectors of many sizes and lifetimes, nested IF, WHILE and CALL_ONCE, and no kernel that takes scratch."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.model = schema.ModelT()
        self.model.version = 3
        self.model.buffers = [schema.BufferT()]
        self.model.subgraphs = []
        self.model.operatorCodes = []
        self.old_codes_only = seed % 7 == 6
        self.finished = []
        self.subgraph([self.size() for _ in range(3)], None, depth=0)
        if seed % 5 == 4:
            self.subgraph([self.size()], None, depth=2)
        if seed % 3 == 2:
            self.plan_offline()

    def size(self):
        return int(self.random.choice([1, 3, 4, 8, 8, 20, 33, 64, 100]))

    def buffer(self, words):
        self.model.buffers.append(schema.BufferT())
        self.model.buffers[-1].data = np.array(words, "<i4").view("u1")
        return len(self.model.buffers) - 1

    def tensor(self, graph, size, kind=schema.TensorType.FLOAT32, buffer=0):
        tensor = schema.TensorT()
        tensor.shape, tensor.type, tensor.buffer = [size], kind, buffer
        graph.tensors.append(tensor)
        return len(graph.tensors) - 1

    def operator(self, graph, name, inputs, outputs, table=None, **fields):
        code = schema.OperatorCodeT()
        number = getattr(schema.BuiltinOperator, name)
        code.deprecatedBuiltinCode = min(number, 127)
        code.builtinCode = 0 if self.old_codes_only and number < 127 else number
        self.model.operatorCodes.append(code)
        op = schema.OperatorT()
        op.opcodeIndex, op.inputs, op.outputs = len(self.model.operatorCodes) - 1, inputs, outputs
        if table:
            op.builtinOptionsType = getattr(schema.BuiltinOptions, table)
            op.builtinOptions = getattr(schema, table + "T")()
            vars(op.builtinOptions).update(fields)
        graph.operators.append(op)

    def condition(self, graph, values):
        one = self.resized(graph, values[0], 1)
        flag = self.tensor(graph, 1, schema.TensorType.BOOL)
        self.operator(graph, "LESS", [one, one], [flag])
        return flag

    def resized(self, graph, value, size):
        sizes = self.tensor(graph, 1, schema.TensorType.INT32, self.buffer([size]))
        begin = self.tensor(graph, 1, schema.TensorType.INT32, self.buffer([0]))
        if graph.tensors[value].shape[0] >= size:
            result = self.tensor(graph, size)
            self.operator(graph, "SLICE", [value, begin, sizes], [result])
        else:
            one, result = self.resized(graph, value, 1), self.tensor(graph, size)
            self.operator(graph, "BROADCAST_TO", [one, sizes], [result])
        return result

    def call(self, graph, values, depth):
        operands = [int(value) for value in self.random.choice(values, 2)]
        sizes = [graph.tensors[value].shape[0] for value in operands]
        kind = self.random.choice(["IF", "WHILE", "CALL_ONCE"])
        if kind == "CALL_ONCE":
            self.operator(graph, kind, [], [], "CallOnceOptions", initSubgraphIndex=self.subgraph([], [], depth))
            return []
        results = [self.tensor(graph, size) for size in sizes]
        known = [index for index, ports in self.finished if ports == sizes]
        first = known[0] if known else self.subgraph(sizes, sizes, depth)
        if kind == "IF":
            second = first if self.random.random() < 0.3 else self.subgraph(sizes, sizes, depth)
            inputs = [self.condition(graph, operands), *operands]
            self.operator(graph, kind, inputs, results, "IfOptions", thenSubgraphIndex=first, elseSubgraphIndex=second)
        else:
            test = self.subgraph(sizes, "flag", depth)
            self.operator(
                graph, kind, operands, results, "WhileOptions", condSubgraphIndex=test, bodySubgraphIndex=first
            )
        return results

    def subgraph(self, input_sizes, output_sizes, depth):
        graph = schema.SubGraphT()
        graph.tensors, graph.operators = [], []
        index = len(self.model.subgraphs)
        self.model.subgraphs.append(graph)
        graph.inputs = [self.tensor(graph, size) for size in input_sizes]
        values = [*graph.inputs, self.tensor(graph, 2, buffer=self.buffer([0, 0]))]
        for _ in range(self.random.integers(2, 30 if depth == 0 else 6)):
            choice = self.random.random()
            if choice < 0.15 and depth < 2:
                values += self.call(graph, values, depth + 1)
            elif choice < 0.18:
                self.tensor(graph, self.size())
            else:
                values.append(self.resized(graph, int(self.random.choice(values)), self.size()))
        if output_sizes is None:
            graph.outputs = [self.resized(graph, values[-1], self.size()), values[0]]
        elif output_sizes == "flag":
            graph.outputs = [self.condition(graph, values[::-1])]
        else:
            graph.outputs = [self.resized(graph, int(self.random.choice(values)), size) for size in output_sizes]
            if output_sizes:
                self.finished.append((index, output_sizes))
        return index

    def plan_offline(self):
        count = sum(len(graph.tensors) for graph in self.model.subgraphs)
        offsets = np.where(self.random.random(count) < 0.2, 16 * self.random.integers(0, 40, count), -1)
        entry = schema.MetadataT()
        entry.name, entry.buffer = "OfflineMemoryAllocation", self.buffer([1, 0, count, *offsets])
        self.model.metadata = [entry]
