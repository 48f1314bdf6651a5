import json
import subprocess
import sys

import pytest

SUITES = [
    "read real large",
    "rewrite real ops large",
    "run real ops",
    "reference real ops",
    "circle real ops",
    "layout real large",
    "graphdef real ops",
]


def accept(shared, binary, arguments):
    command = [sys.executable, shared / "accept" / "accept", *arguments.split(), "--binary", binary]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("arguments", SUITES)
def test_suite_passes(shared, binary, arguments):
    done = accept(shared, binary, arguments)
    assert done.returncode == 0, done.stdout + done.stderr


def test_operator_cases_are_read(shared, binary):
    """All pass but those whose expected `op_counts` take in the nodes of a GraphDef's functions.

    cli.md and real/litert/if_op.pbtxt want the main graph alone, so no program can meet both.
    test_graphdef.py shows that these expected counts are the sum over `subgraphs`.
    """
    manifest = json.loads((shared / "corpus/ops/manifest.json").read_text())
    callers = {"If", "StatelessIf", "While", "StatelessWhile"}
    with_functions = {facts["file"] for facts in manifest if callers & facts["op_counts"].keys()}
    *failures, summary = accept(shared, binary, "read ops").stdout.splitlines()
    assert summary == f"read: {len(manifest) - len(failures)} passed, {len(failures)} failed"
    assert {failure.partition(": op_counts: ")[0] for failure in failures} <= with_functions
