"""Makes samples/board.log with the package tflite-micro: the log of firmware that forgets the input's zero point."""

from pathlib import Path

import numpy as np
from PIL import Image
from tflite_micro import runtime

SAMPLES = Path(__file__).resolve().parent / "samples"

pixels = np.asarray(Image.open(SAMPLES / "digits/seven/00.png")).reshape(1, 28, 28, 1).astype(np.int8)
interpreter = runtime.Interpreter.from_file(str(SAMPLES / "digits_int8.tflite"))
interpreter.set_input(pixels, 0)
interpreter.invoke()
row, scores = (" ".join(map(str, values.flat)) for values in (pixels[0, 7], interpreter.get_output(0)))
(SAMPLES / "board.log").write_text(
    f"[00:00.012] ready\n[00:00.140] picture[196..223]: {row}\n[00:00.171] scores: {scores}\n"
)
