"""ExecuTorch programs, against what its runtime gave for them. executorch_programs.py makes the archive."""

import json
import os
import re
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from runtimes import arrays

ROOT = Path(__file__).resolve().parents[2]
ARCHIVE = zipfile.ZipFile(ROOT / "tests/data/executorch.zip")
NAMES = sorted(name.removesuffix(".pte") for name in ARCHIVE.namelist() if name.endswith(".pte"))


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    ARCHIVE.extractall(folder := tmp_path_factory.mktemp("executorch"))
    return folder


def recorded(program, prefix):
    case = np.load(program.with_suffix(".npz"))
    return [case[key] for key in case if key.startswith(prefix)]


def run(flatlens, program, inputs, folder, *words):
    np.savez(folder / "in.npz", **{f"input_{i}": array for i, array in enumerate(inputs)})
    flatlens("run", program, "--input", folder / "in.npz", "-o", folder / "out.npz", *words)
    return arrays(folder / "out.npz")


def assert_matches(actual, expected):
    assert [(each.shape, each.dtype) for each in actual] == [(each.shape, each.dtype) for each in expected]
    for i, (got, wanted) in enumerate(zip(actual, expected, strict=True)):
        tolerance = 1e-4 * np.abs(wanted).max() if wanted.dtype.kind == "f" else 0
        np.testing.assert_allclose(got.astype(float), wanted.astype(float), 0, tolerance, err_msg=f"output {i}")


def described(flatlens, program):
    return json.loads(flatlens("info", program, "--json").stdout)


def weight_of(flatlens, program, folder, shape):
    flatlens("export", program, "--format", "json", "-o", folder)
    for subgraph in json.loads((folder / f"{program.stem}.json").read_text())["subgraphs"]:
        for tensor in subgraph["tensors"]:
            if tensor["shape"] == shape and tensor["constant"]:
                return tensor["id"]
    raise AssertionError(shape)


@pytest.mark.parametrize("name", [name for name in NAMES if name != "lacking"])
def test_outputs_equal_those_of_executorch(flatlens, programs, tmp_path, name):
    program = programs / f"{name}.pte"
    for kernels in "fast", "reference":
        words = "--kernels", kernels, "--repeat", 2 if name.startswith("state") else 1
        assert_matches(run(flatlens, program, recorded(program, "in"), tmp_path, *words), recorded(program, "out"))
    assert json.loads(flatlens("check", program, "--json").stdout)["problems"] == []


def test_each_operator_in_the_manual_has_a_case(flatlens, programs):
    listed = set(re.findall(r"`(\w+::[\w.]+)`", (ROOT / "docs/reference/executorch-operators.md").read_text()))
    tried = set()
    for name in NAMES:
        tried |= set(re.findall(r"\w+::[\w.]+", flatlens("info", programs / f"{name}.pte").stdout))
    assert len(listed) > 150
    assert listed - tried == set()


def test_what_is_lacking_is_named_before_the_run(flatlens, programs):
    message = flatlens("run", programs / "lacking.pte", "--random", 1, status=2).stderr
    assert "aten::asinh.out" in message and "aten::sinh.out" in message


@pytest.mark.parametrize("name", ["network", "network_xnnpack", "external"])
def test_a_plain_save_keeps_every_byte(flatlens, programs, tmp_path, name):
    flatlens("edit", programs / f"{name}.pte", "-o", tmp_path / "copy.pte")
    for copy in tmp_path.iterdir():
        assert copy.read_bytes() == (programs / f"{name}{copy.suffix}").read_bytes()
    assert (tmp_path / "copy.ptd").exists() == (name == "external")


@pytest.mark.parametrize("name", ["network", "network_xnnpack"])
def test_a_changed_bias_moves_the_output(flatlens, programs, tmp_path, name):
    program, changed = programs / f"{name}.pte", tmp_path / "changed.pte"
    bias = weight_of(flatlens, program, tmp_path, [5])
    former = run(flatlens, program, recorded(program, "in"), tmp_path, "--fetch", bias)[-1]
    np.save(tmp_path / "bias.npy", former + np.arange(5, dtype="f4"))
    flatlens("edit", program, "-e", f"set-data {bias} {tmp_path}/bias.npy", "-o", changed)
    expected = [recorded(program, "out")[0] + np.arange(5, dtype="f4")]
    assert changed.stat().st_size == program.stat().st_size
    assert_matches(run(flatlens, changed, recorded(program, "in"), tmp_path), expected)
    if python := os.environ.get("FLATLENS_EXECUTORCH_PYTHON"):
        script = ROOT / "tests/oracle/executorch_programs.py"
        subprocess.run([python, script, "run", changed, program.with_suffix(".npz"), tmp_path / "et.npz"], check=True)
        assert_matches(arrays(tmp_path / "et.npz"), expected)


def test_other_edits_are_refused_with_the_reason(flatlens, programs, tmp_path):
    def refusal(name, edit):
        return flatlens("edit", programs / f"{name}.pte", "-e", edit, "-o", tmp_path / "out.pte", status=2).stderr

    np.save(tmp_path / "long.npy", np.zeros(6, "f4"))
    bias = weight_of(flatlens, programs / "network.pte", tmp_path, [5])
    assert "only set-values and set-data" in refusal("network", "prune")
    assert "part of the program's plan" in refusal("network", f"set-data {bias} {tmp_path}/long.npy --reshape")
    bias = weight_of(flatlens, programs / "external.pte", tmp_path, [5])
    assert ".ptd" in refusal("external", f"set-values {bias} 1")
    assert "does not convert" in flatlens("convert", programs / "network.pte", tmp_path / "m.tflite", status=2).stderr
    assert not (tmp_path / "out.pte").exists()


def test_a_missing_data_file_is_named(flatlens, programs, tmp_path):
    (alone := tmp_path / "alone.pte").write_bytes((programs / "external.pte").read_bytes())
    assert ".ptd" in flatlens("run", alone, "--random", 1, status=2).stderr


@pytest.mark.parametrize("name", ["network", "int8_xnnpack"])
def test_a_cut_file_is_refused(flatlens, programs, tmp_path, name):
    whole = (programs / f"{name}.pte").read_bytes()
    for length in 9, 100, len(whole) // 2, len(whole) - 1:
        (cut := tmp_path / "cut.pte").write_bytes(whole[:length])
        assert re.search("cut short|damaged|past the end", flatlens("info", cut, status=2).stderr)


def test_the_arena_is_the_programs_own_plan(flatlens, programs):
    """Its input and the first convolution's result are alive at once."""
    arena = described(flatlens, programs / "network.pte")["fit"]["arena"]
    assert arena["activation_bytes"] >= 4 * (3 * 20 * 20 + 8 * 10 * 10)


@pytest.mark.parametrize("name", ["network", "network_xnnpack"])
def test_a_program_is_compared_with_its_tflite_twin_by_layer(flatlens, programs, name):
    words = programs / f"{name}.pte", programs / "network.tflite", "--run", "--random", 1, "--json"
    tensors = json.loads(flatlens("diff", *words, status=1).stdout)["tensors"]
    assert len(tensors) >= 7
    assert all(tensor["max_abs_error"] < 1e-4 for tensor in tensors)
