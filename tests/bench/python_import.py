"""Importing flatlens beside importing LiteRT's interpreter. Needs `./dev wheel` first."""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STATEMENTS = [
    "import flatlens",
    "from flatlens import Interpreter",
    "from ai_edge_litert.interpreter import Interpreter",
]


def milliseconds(statement, folder):
    code = f"import time; start = time.perf_counter(); {statement}; print(time.perf_counter() - start)"
    return 1000 * float(subprocess.check_output([sys.executable, "-c", code], cwd=folder))


with tempfile.TemporaryDirectory() as target:
    wheel = next((ROOT / "build/packages").glob("*.whl"))
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", target, wheel], check=True)
    rounds = [[milliseconds(line, target) for line in STATEMENTS] for _ in range(20)]
    for line, times in zip(STATEMENTS, zip(*rounds, strict=True), strict=True):
        print(f"| `{line}` | {min(times):.0f} |")
