"""A generated model of 3 GiB with its buffers past the flatbuffer: the window, a rename and save, and LiteRT.

It needs the Debian packages xvfb and time, and 6.5 GB for temporary files. The model is in the page cache.
"""

import subprocess
import tempfile
import time
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from graph import BUILD
from window import ROUNDS, display, launch, window_on

LAYERS = 48
WIDTH = 4096
LAYER_BYTES = 4 * WIDTH * WIDTH
FIRST_OFFSET = 1 << 16


def flatbuffer() -> bytearray:
    tensors = [schema.TensorT(name=f"x{i}", shape=[1, WIDTH]) for i in range(LAYERS + 1)]
    tensors += [schema.TensorT(name=f"w{i}", shape=[WIDTH, WIDTH], buffer=i + 1) for i in range(LAYERS)]
    options = {
        "builtinOptionsType": schema.BuiltinOptions.FullyConnectedOptions,
        "builtinOptions": schema.FullyConnectedOptionsT(),
    }
    operators = [schema.OperatorT(inputs=[i, LAYERS + 1 + i, -1], outputs=[i + 1], **options) for i in range(LAYERS)]
    buffers = [schema.BufferT(offset=FIRST_OFFSET + i * LAYER_BYTES, size=LAYER_BYTES) for i in range(LAYERS)]
    code = schema.BuiltinOperator.FULLY_CONNECTED
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code)],
        subgraphs=[schema.SubGraphT(name="main", tensors=tensors, inputs=[0], outputs=[LAYERS], operators=operators)],
        buffers=[schema.BufferT(), *buffers],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return builder.Output()


def generate(path: Path) -> None:
    """Each layer is another stretch of one random sequence, so that a buffer in the wrong place changes the result."""
    numbers = np.random.default_rng(8).standard_normal(WIDTH * WIDTH + LAYERS, np.float32) / np.float32(WIDTH**0.5)
    with path.open("wb") as file:
        file.write(flatbuffer().ljust(FIRST_OFFSET, b"\0"))
        for layer in range(LAYERS):
            file.write(numbers[layer : layer + WIDTH * WIDTH].data)
        file.write(bytes(16))


def measure(*command: object) -> tuple[float, float]:
    """Wall seconds and peak resident MB."""
    done = subprocess.run(["time", "-f", "%e %M", *map(str, command)], check=True, capture_output=True, text=True)
    seconds, kilobytes = done.stderr.splitlines()[-1].split()
    return float(seconds), int(kilobytes) / 1024


def litert_result(path: Path) -> tuple[float, str, np.ndarray]:
    started = time.monotonic()
    interpreter = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    loaded = time.monotonic() - started
    interpreter.set_tensor(0, np.ones((1, WIDTH), np.float32))
    interpreter.invoke()
    return loaded, interpreter.get_input_details()[0]["name"], interpreter.get_tensor(LAYERS)


def print_row(name: str, seconds: float, peak: float | None = None) -> None:
    print(f"| {name} | {seconds * 1000:.0f} | {f'{peak:.0f}' if peak else ''} |", flush=True)


def main() -> None:
    print("| | Wall ms | Peak MB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        model, saved = Path(folder, "big.tflite"), Path(folder, "saved.tflite")
        generate(model)
        runs = []
        with display() as screen:
            for _ in range(ROUNDS):
                with window_on(model, screen) as window:
                    runs.append(launch(window))
        print_row("Launch to painted graph", min(run[0] for run in runs), max(run[2] for run in runs))
        print_row("`dd conv=fsync`", *measure("dd", f"if={model}", f"of={saved}", "bs=8M", "conv=fsync"))
        saved.unlink()
        edit = ["edit", model, "-e", "rename-tensor x0 renamed", "-o", saved]
        print_row("Rename and save", *measure(BUILD / "flatlens", *edit))
        loaded, name, result = litert_result(saved)
        assert name == "renamed" and np.isfinite(result).all() and np.array_equal(result, litert_result(model)[2])
        print_row("LiteRT loads the result, which computes the same", loaded)


if __name__ == "__main__":
    main()
