"""Times an edit, its checks and the redraw on llm_20k, beside a round trip through LiteRT's Python classes."""

import os
import subprocess
import time
from pathlib import Path

import flatbuffers
from ai_edge_litert import schema_py_generated as schema

ROOT = Path(__file__).resolve().parents[2]
MODEL = Path(os.environ.get("FLATLENS_SHARED", ROOT.parent / "shared")) / "corpus/large/llm_20k.tflite"
TARGET_MS = 100


def python_round_trip():
    """The model, and the milliseconds it takes to rename one of its tensors as people do without an editor."""
    start = time.perf_counter()
    model = schema.ModelT.InitFromPackedBuf(MODEL.read_bytes(), 0)
    model.subgraphs[0].tensors[0].name = b"renamed"
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return model, 1000 * (time.perf_counter() - start)


def edits_in_the_middle(model):
    operators = model.subgraphs[0].operators

    def find(code):
        return next(
            i
            for i in range(len(operators) // 2, len(operators))
            if model.operatorCodes[operators[i].opcodeIndex].builtinCode == code
        )

    softmax = find(schema.BuiltinOperator.SOFTMAX)
    result, weights = operators[softmax].outputs[0], operators[find(schema.BuiltinOperator.FULLY_CONNECTED)].inputs[1]
    return [
        f"rename-tensor t:{result} renamed",
        f"set-option op:{softmax} beta 0.5",
        f"set-values t:{weights} 0.5 --at 0",
        f"add-output t:{result}",
        f"insert-op RELU t:{result}",
        f"bypass op:{softmax}",
    ]


if __name__ == "__main__":
    model, peer = python_round_trip()
    edits = edits_in_the_middle(model)
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen", "QT_LOGGING_RULES": "default.warning=false"}
    output = subprocess.check_output([ROOT / "build/edit_latency", MODEL, "\n".join(edits)], text=True, env=environment)
    print(f"Milliseconds of wall-clock time, the least of 5. The target for the sum is {TARGET_MS}.\n")
    print("| Edit | Edit | Checks | Layout and frame | Sum |\n|---|--:|--:|--:|--:|")
    for edit, line in zip(edits, output.splitlines(), strict=True):
        print(f"| {edit.split()[0]} | {line.replace(' ', ' | ')} | {sum(map(float, line.split())):.1f} |")
    print(f"| Python: unpack, rename, pack | | | | {peer:.0f} |")
