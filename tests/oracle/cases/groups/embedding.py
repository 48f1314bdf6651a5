"""EMBEDDING_LOOKUP from the narrow tables of language models."""

import numpy as np

from ..builder import Case, affine, blockwise

ROWS, WIDTH, BLOCK = 11, 64, 32


def lookup(type, scaling, output):
    m = Case("EMBEDDING_LOOKUP", f"{type}_{scaling}_{output}")
    if scaling == "blockwise":
        quantization = blockwise(m.constant(m.rng.uniform(0.01, 1, (ROWS, WIDTH // BLOCK)), "float16"), BLOCK)
    else:
        quantization = affine(m.rng.uniform(0.01, 1, ROWS if scaling == "perchannel" else 1))
    ids = m.input(m.rng.integers(0, ROWS, 6, np.int32))
    table = m.constant(m.random(type, ROWS, WIDTH), type, quantization)
    return m.outputs(m.op("EMBEDDING_LOOKUP", [ids, table], type=output))


def cases():
    for output in "float32", "float16":
        yield lookup("int8", "perchannel", output)
        for type in "int4", "int2":
            for scaling in "pertensor", "perchannel", "blockwise":
                yield lookup(type, scaling, output)
