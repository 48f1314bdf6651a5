import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def pytest_generate_tests(metafunc):
    if "real_model" in metafunc.fixturenames:
        folder = Path(os.environ.get("FLATLENS_SHARED", ROOT.parent / "shared")) / "corpus/real"
        paths = [path for path in sorted(folder.rglob("*.tflite")) if path.with_suffix(".in.npz").exists()]
        if not paths:
            pytest.fail(f"there is no corpus in {folder}")
        metafunc.parametrize("real_model", paths, ids=[path.stem for path in paths])
