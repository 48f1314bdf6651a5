"""Edits a TFLite model at random, disguises it, and says which changes a comparison must find."""

import copy
import random

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

INSERTED_TYPES = ("TANH", "LOGISTIC", "RELU", "NEG", "QUANTIZE")


def load(path):
    return schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)


def save(model, path):
    builder = flatbuffers.Builder(1 << 20)
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path


class Editor:
    """Works on the largest subgraph. Until `disguise`, tensors keep their indices."""

    def __init__(self, model, seed):
        self.model, self.random = model, random.Random(seed)
        self.index = max(range(len(model.subgraphs)), key=lambda i: len(model.subgraphs[i].operators or []))
        self.graph = model.subgraphs[self.index]
        self.original = list(self.graph.operators)
        self.position = {id(op): i for i, op in enumerate(self.original)}
        self.producer, self.readers = {}, {}
        for op in self.original:
            op.inputs, op.outputs = [[int(t) for t in ([] if ts is None else ts)] for ts in (op.inputs, op.outputs)]
            self.producer.update(dict.fromkeys(op.outputs, op))
            for tensor in dict.fromkeys(op.inputs):
                self.readers.setdefault(tensor, []).append(op)
        self.taken = set()
        self.operator_changes, self.tensor_changes = [], []

    def edit(self, count):
        """Edits keep apart, since those that touch can be told in more than one way."""
        edits = (self.insert, self.remove, self.rewire, self.set_option, self.set_weights, self.set_scale)
        for _ in range(50 * count):
            op = self.random.choice(self.original)
            near = {id(far) for other in self.neighbours(op) for far in self.neighbours(other)}
            if count and op.inputs and op.outputs and not near & self.taken and self.random.choice(edits)(op):
                self.taken |= near
                count -= 1

    def neighbours(self, op):
        sources = [self.producer[t] for t in op.inputs if t in self.producer]
        return [op, *sources, *(reader for t in op.outputs for reader in self.readers.get(t, []))]

    def code(self, op):
        code = self.model.operatorCodes[op.opcodeIndex]
        return max(code.builtinCode, code.deprecatedBuiltinCode)

    def insert(self, op):
        builtin = getattr(schema.BuiltinOperator, self.random.choice(INSERTED_TYPES))
        if op.inputs[0] not in self.producer or builtin in map(self.code, self.neighbours(op)):
            return False
        code, added = schema.OperatorCodeT(), schema.OperatorT()
        code.builtinCode = code.deprecatedBuiltinCode = builtin
        self.model.operatorCodes.append(code)
        added.opcodeIndex = len(self.model.operatorCodes) - 1
        added.inputs, added.outputs = [op.inputs[0]], [len(self.graph.tensors)]
        self.graph.tensors.append(copy.copy(self.graph.tensors[op.inputs[0]]))
        self.graph.operators.insert(self.graph.operators.index(op), added)
        op.inputs[0] = added.outputs[0]
        self.operator_changes += [("added", added), ("rewired", op)]
        return True

    def remove(self, op):
        sources = [t for t in op.inputs if t in self.producer]
        readers = self.readers.get(op.outputs[0], [])
        has_twin = [self.code(other) for other in self.neighbours(op)].count(self.code(op)) > 1
        if sources != op.inputs[:1] or len(op.outputs) > 1 or op.outputs[0] in self.graph.outputs or has_twin:
            return False
        for reader in readers:
            reader.inputs = [sources[0] if t == op.outputs[0] else t for t in reader.inputs]
        self.graph.operators.remove(op)
        self.operator_changes += [("removed", op), *(("rewired", reader) for reader in readers)]
        return True

    def rewire(self, op):
        place = self.position[id(op)]
        earlier = self.random.choice(self.original[max(place - 60, 0) : place + 1])
        if op.inputs[0] not in self.producer or earlier is op or id(earlier) in self.taken or not earlier.outputs:
            return False
        if earlier.outputs[0] == op.inputs[0]:
            return False
        op.inputs[0] = earlier.outputs[0]
        self.taken.add(id(earlier))
        self.operator_changes.append(("rewired", op))
        return True

    def set_option(self, op):
        if not hasattr(op.builtinOptions, "fusedActivationFunction"):
            return False
        op.builtinOptions.fusedActivationFunction = 2 if op.builtinOptions.fusedActivationFunction != 2 else 0
        self.operator_changes.append(("option", op))
        return True

    def set_weights(self, op):
        index = op.inputs[-1]
        data = self.model.buffers[self.graph.tensors[index].buffer].data if index >= 0 else None
        if data is None or len(data) == 0 or ("weights", index) in self.tensor_changes:
            return False
        buffer = schema.BufferT()
        buffer.data = np.array(data)
        buffer.data[self.random.randrange(len(data))] ^= 1
        self.graph.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(buffer)
        self.tensor_changes.append(("weights", index))
        return True

    def set_scale(self, op):
        quantization = self.graph.tensors[op.outputs[0]].quantization
        if quantization is None or quantization.scale is None or len(quantization.scale) == 0:
            return False
        quantization.scale = np.array(quantization.scale) * 2 + 1
        self.tensor_changes.append(("quantization", op.outputs[0]))
        return True

    def shuffled_operators(self):
        """Another valid order. Operators that share a resource keep theirs."""
        last_writer, followers, waiting = {}, {}, {}
        for op in self.graph.operators:
            before = {last_writer[t] for t in op.inputs if t in last_writer}
            waiting[id(op)] = len(before)
            for other in before:
                followers.setdefault(other, []).append(op)
            resources = [t for t in op.inputs if t >= 0 and self.graph.tensors[t].type == schema.TensorType.RESOURCE]
            last_writer.update(dict.fromkeys(op.outputs + resources, id(op)))
        ready, order = [op for op in self.graph.operators if not waiting[id(op)]], []
        while ready:
            order.append(ready.pop(self.random.randrange(len(ready))))
            for follower in followers.get(id(order[-1]), []):
                waiting[id(follower)] -= 1
                if not waiting[id(follower)]:
                    ready.append(follower)
        return order

    def disguise(self):
        """Renames, reorders and renumbers. Returns the expected changes as sorted (kind, a, b)."""
        graph = self.graph
        graph.operators = self.shuffled_operators()
        order = self.random.sample(range(len(graph.tensors)), len(graph.tensors))
        number = {old: new for new, old in enumerate(order)} | {-1: -1}
        graph.tensors = [graph.tensors[old] for old in order]
        for index, tensor in enumerate(graph.tensors):
            tensor.name = f"renamed_{index}"
            details = tensor.quantization and tensor.quantization.details
            if hasattr(details, "scales"):
                details.scales, details.zeroPoints = number[details.scales], number[details.zeroPoints]
        for holder in (graph, *graph.operators):
            for field in ("inputs", "outputs", "intermediates"):
                if getattr(holder, field, None) is not None:
                    setattr(holder, field, [number[t] for t in getattr(holder, field)])
        for signature in self.model.signatureDefs or []:
            if signature.subgraphIndex == self.index:
                for entry in (signature.inputs or []) + (signature.outputs or []):
                    entry.tensorIndex = number[entry.tensorIndex]

        def reference(positions, op):
            return f"op:{self.index}:{positions[id(op)]}" if id(op) in positions else ""

        after = {id(op): i for i, op in enumerate(graph.operators)}
        return sorted(
            [(kind, reference(self.position, op), reference(after, op)) for kind, op in self.operator_changes]
            + [(kind, f"t:{self.index}:{t}", f"t:{self.index}:{number[t]}") for kind, t in self.tensor_changes]
        )


def found_changes(report):
    """In the form that `Editor.disguise` gives, without the changes of names."""
    return sorted((c["kind"], c["a"] or "", c["b"] or "") for c in report["changes"] if c["kind"] != "name")
