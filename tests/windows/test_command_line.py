"""The Windows build under Wine, against the Linux build, in a folder whose name has spaces and other alphabets."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = {"windows": ["wine", ROOT / "build-windows/flatlens.exe"], "linux": [ROOT / "build/flatlens"]}
HERE = "mödèl 日本 ы 🙂"
INT8, FLOAT, DIGITS = f"{HERE}/ïnt 8.tflite", f"{HERE}/digits_float.tflite", f"{HERE}/digits"


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "resources/samples", tmp_path / HERE)
    (tmp_path / HERE / "digits_int8.tflite").rename(tmp_path / INT8)
    return tmp_path


def run(system, folder, *words, status=0):
    settings = os.environ | {"WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}
    done = subprocess.run(
        [*PROGRAMS[system], *map(str, words)],
        cwd=folder,
        env=settings,
        timeout=60,
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == status, done.stderr
    return done


@pytest.mark.parametrize(
    "words",
    [
        ["info", INT8, "--json"],
        ["check", INT8, "--target", "micro"],
        ["run", INT8, "--input", f"{HERE}/digit.png", "--target", "litert"],
        ["eval", INT8, "--input", DIGITS, "--json"],
        ["debug", f"{HERE}/running_sum_rnn.tflite", "--random", 1, "-e", "step", "-e", "continue"],
        ["unpack", INT8, "labels.txt"],
    ],
    ids=lambda words: words[0],
)
def test_it_prints_the_same(folder, words):
    assert run("windows", folder, *words).stdout == run("linux", folder, *words).stdout


@pytest.mark.parametrize(
    "words",
    [
        ["edit", INT8, "-e", "rename-tensor picture 'картинка 1'", "-e", "shrink-arena --target micro", "-o"],
        ["convert", f"{HERE}/two_heads.pbtxt"],
    ],
    ids=lambda words: words[0],
)
def test_it_writes_the_same(folder, words):
    for system in PROGRAMS:
        run(system, folder, *words, f"{HERE}/{system} é.tflite")
    assert (folder / HERE / "windows é.tflite").read_bytes() == (folder / HERE / "linux é.tflite").read_bytes()


def test_it_quantizes(folder):
    run("windows", folder, "quantize", FLOAT, "--input", DIGITS, "-o", f"{HERE}/q é.tflite")
    run("linux", folder, "eval", FLOAT, f"{HERE}/q é.tflite", "--input", DIGITS, "--max-drop", 1)


def test_it_saves_in_place_and_spares_its_inputs(folder):
    before = (folder / INT8).read_bytes()
    refusal = run("windows", folder, "run", INT8, "--random", 1, "-o", INT8.upper(), status=2).stderr
    assert b"one of the inputs" in refusal or b".npz" in refusal
    assert (folder / INT8).read_bytes() == before
    run("windows", folder, "edit", INT8, "-e", "set-description ünï", "-o", INT8)
    assert "ünï" in run("linux", folder, "info", INT8).stdout.decode()
    assert not list(folder.rglob(".flatlens-*"))


def test_the_operator_cases_give_their_recorded_outputs(folder):
    """One program of each kind from ExecuTorch's cases, which use most of the kernels."""
    zipfile.ZipFile(ROOT / "tests/data/executorch.zip").extractall(folder / HERE)
    for name in "arithmetic", "attention", "convolutions", "functions", "int8_xnnpack", "pools_xnnpack", "external":
        case = np.load(folder / HERE / f"{name}.npz")
        np.savez(folder / "in.npz", **{f"input_{key[2:]}": case[key] for key in case if key.startswith("in")})
        run("windows", folder, "run", f"{HERE}/{name}.pte", "--input", "in.npz", "-o", f"{name} é.npz")
        for i, actual in enumerate(np.load(folder / f"{name} é.npz").values()):
            expected = case[f"out{i}"].astype(float)
            np.testing.assert_allclose(actual, expected, 0, 1e-4 * np.abs(expected).max())
