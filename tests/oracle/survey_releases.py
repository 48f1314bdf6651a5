"""Runs models on whichever LiteRT this interpreter has: survey_releases.py MODULE FOLDER.

Each NAME.tflite of the folder with a NAME.in.npz gets a NAME.got.npz, unless the runtime refuses it or crashes.
tests/data/weight_forms.json has, for each of weight_forms.py, the last release from 2.13 to 2.22 whose wheel
(tensorflow-cpu, or for 2.14 tflite-runtime) refuses it or is off by over 5%.
"""

import importlib
import multiprocessing
import sys
from pathlib import Path

import numpy as np

Interpreter = importlib.import_module(sys.argv[1]).Interpreter


def run(path):
    machine = Interpreter(model_path=str(path))
    machine.allocate_tensors()
    for detail, value in zip(machine.get_input_details(), np.load(path.with_suffix(".in.npz")).values(), strict=True):
        machine.set_tensor(detail["index"], value)
    machine.invoke()
    np.savez(
        path.with_suffix(".got.npz"), *(machine.get_tensor(detail["index"]) for detail in machine.get_output_details())
    )


if __name__ == "__main__":
    for path in sorted(Path(sys.argv[2]).glob("*.tflite")):
        child = multiprocessing.Process(target=run, args=[path])
        child.start()
        child.join()
