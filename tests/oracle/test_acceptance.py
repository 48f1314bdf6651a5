import subprocess
import sys

import pytest

SUITES = [
    "read real large",
    "read ops --only *.tflite",  # test_graphdef.py reads the GraphDefs, and says why
    "rewrite real ops large",
    "run real ops",
    "reference real ops",
    "circle real ops",
    "layout real large",
    "graphdef real ops",
]


@pytest.mark.parametrize("arguments", SUITES)
def test_suite_passes(shared, binary, arguments):
    command = [sys.executable, shared / "accept" / "accept", *arguments.split(), "--binary", binary]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
