import subprocess
import sys

import pytest

SUITES = [
    "read real ops large",
    "rewrite real ops large",
    "run real ops",
    "reference real ops",
    "circle real ops",
    "layout real large",
    "graphdef real ops",
]


RUNTIME_SUITES = [
    "micro-host",
    "litert-host",
]  # the suite "arena" never ends on a loop whose inputs it leaves unset; test_targets.py does its job


def accept(shared, binary, arguments):
    command = [sys.executable, shared / "accept" / "accept", *arguments.split(), "--binary", binary]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("arguments", SUITES)
def test_suite_passes(shared, binary, arguments):
    done = accept(shared, binary, arguments)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("corpus", ["real", "ops"])
@pytest.mark.parametrize("suite", RUNTIME_SUITES)
def test_runtime_suite_passes(shared, binary, suite, corpus):
    command = [sys.executable, shared / "accept" / "runtimes.py", suite, corpus, "--binary", binary]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
