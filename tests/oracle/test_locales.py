"""Every subcommand gives the same result whatever the locale is, and wherever its files lie."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

SAMPLES = Path(__file__).resolve().parents[2] / "resources/samples"
FORMATS = "svg,png,pdf,dot,json,csv,npz,html,cc,layout"
COMMANDS = [
    ["info", "{}/digits_int8.tflite"],
    ["check", "{}/digits_int8.tflite", "--json"],
    ["run", "{}/digits_float.tflite", "--input", "{}/digit.png", "--mean", "0.5", "--std", "254.5", "-o", "{}/out.npz"],
    ["run", "{}/digits_int8.tflite", "--input", "{}/pixels.csv", "--json"],
    ["debug", "{}/digits_float.tflite", "--random", "1", "-e", "break when t:12 max > 0.25", "-e", "continue"],
    ["edit", "{}/digits_float.tflite", "--script", "{}/fixes.edits", "-o", "{}/edited.tflite"],
    ["convert", "{}/digits_int8.tflite", "{}/text.json"],
    ["convert", "{}/text.json", "{}/back.tflite"],
    ["diff", "{}/digits_float.tflite", "{}/digits_int8.tflite", "--run", "--min-sqnr", "0.5", "--csv", "{}/diff.csv"],
    ["export", "{}/digits_int8.tflite", "--format", FORMATS, "-o", "{}/exported"],
]


def results(binary, folder, **variables):
    """What each command prints, and every file in the folder afterwards, with the folder's name taken out."""
    shutil.copytree(SAMPLES, folder)
    (folder / "pixels.csv").write_text(28 * (",".join(28 * ["0.75"]) + "\n"))
    (folder / "fixes.edits").write_text("set-option op:last beta 0.5\nset-description 'déjà vu'\n", encoding="utf-8")
    found = {}
    for command in COMMANDS:
        arguments = [argument.format(folder) for argument in command]
        done = subprocess.run([binary, *arguments], capture_output=True, env=os.environ | variables)
        assert done.returncode == (command[0] == "diff"), done.stderr
        found[" ".join(command)] = re.sub(rb'"invoke_ms": ?\[[^]]*]|[\d.]+ ms', b"", done.stdout)
    found |= {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    return {name: content.replace(bytes(folder), b"") for name, content in found.items()}


@pytest.fixture(scope="module")
def plain(binary, tmp_path_factory):
    return results(binary, tmp_path_factory.mktemp("plain") / "models", LC_ALL="C.UTF-8")


def test_a_decimal_comma_changes_nothing(binary, plain, tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"], check=True)
    german = {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE.UTF-8"}
    assert subprocess.check_output(["locale", "decimal_point"], env=os.environ | german) == b",\n"
    assert results(binary, tmp_path / "models", **german) == plain


@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
def test_spaces_and_accents_in_a_path_change_nothing(binary, plain, tmp_path, locale):
    assert results(binary, tmp_path / "mes modèles 模型", LC_ALL=locale) == plain
