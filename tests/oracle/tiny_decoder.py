"""A language model of the form that litert-torch writes, and the same in NumPy."""

import numpy as np
from cases.builder import Case, options

WIDTH, BLOCKS, ROOM, PREFILL = 16, 2, 48, 8


class TinyDecoder:
    def __init__(self, vocabulary):
        random = np.random.default_rng(0)
        self.table, self.head = random.normal(size=(2, vocabulary, WIDTH)).astype("f4")
        self.positions = random.normal(size=(ROOM, WIDTH)).astype("f4")
        self.blocks = (random.normal(size=(BLOCKS, 3, WIDTH, WIDTH)) / 5).astype("f4")

    def logits(self, tokens):
        x = self.table[tokens].astype("f8") + self.positions[: len(tokens)]
        for query, key, value in self.blocks:
            weights = np.exp(x @ query.T @ (x @ key.T).T) * np.tri(len(tokens))
            x = x + weights / weights.sum(1, keepdims=True) @ (x @ value.T)
        return x @ self.head.T

    def greedy(self, tokens, count):
        tokens = list(tokens)
        for _ in range(count):
            tokens.append(int(self.logits(tokens)[-1].argmax()))
        return tokens[-count:]

    def file_bytes(self):
        m = Case("Decoder", "tiny")
        m.model.signatureDefs = [self.signature(m, "prefill_8", PREFILL, 0)]
        with m.subgraph() as index:
            m.model.signatureDefs.append(self.signature(m, "decode", 1, index))
        return m.file_bytes()

    def signature(self, m, key, count, index):
        ports = {
            "tokens": m.parameter("int32", [count]),
            "input_pos": m.parameter("int32", [count]),
            "mask": m.parameter("float32", [1, count, ROOM]),
        }
        results, rows = {}, [count, WIDTH]

        def dense(x, weights):
            return m.op(
                "FULLY_CONNECTED",
                [x, m.constant(weights), None],
                options("FullyConnectedOptions"),
                shape=[count, len(weights)],
            )

        def add(a, b):
            return m.op("ADD", [a, b], options("AddOptions"))

        x = add(
            *(
                m.op("EMBEDDING_LOOKUP", [ports[name], m.constant(table)], type="float32", shape=rows)
                for name, table in [("tokens", self.table), ("input_pos", self.positions)]
            )
        )
        first = m.op("SLICE", [ports["input_pos"], m.constant(np.int32([0])), m.constant(np.int32([1]))], shape=[1])
        start = m.op("CONCATENATION", [first, m.constant(np.int32([0]))], options("ConcatenationOptions"), shape=[2])
        for block, (query, *others) in enumerate(self.blocks):
            for name, weights in zip((f"kv_cache_k_{block}", f"kv_cache_v_{block}"), others, strict=True):
                ports[name] = m.parameter("float32", [ROOM, WIDTH])
                results[name] = m.op("DYNAMIC_UPDATE_SLICE", [ports[name], dense(x, weights), start])
            keys, values = list(results.values())[-2:]
            scores = m.op(
                "BATCH_MATMUL", [dense(x, query), keys], options("BatchMatMulOptions", adj_y=True), shape=[count, ROOM]
            )
            attention = m.op("SOFTMAX", [add(ports["mask"], scores)], options("SoftmaxOptions", beta=1.0))
            x = add(m.op("BATCH_MATMUL", [attention, values], options("BatchMatMulOptions"), shape=[1, *rows]), x)
        if count == 1:
            results["logits"] = dense(x, self.head)
        m.outputs(*results.values())
        maps = [
            [options("TensorMap", name=name, tensor_index=tensor.index) for name, tensor in each.items()]
            for each in (ports, results)
        ]
        return options("SignatureDef", signature_key=key, subgraph_index=index, inputs=maps[0], outputs=maps[1])
