"""C arrays, bundles and JSON, against the compiler, zipfile, flatc and LiteRT."""

import json
import subprocess
import zipfile
from pathlib import Path

import pytest
from ai_edge_litert.interpreter import Interpreter

ROOT = Path(__file__).resolve().parents[2]
SAMPLE = ROOT / "resources/samples/digits_int8.tflite"
MODEL = SAMPLE.read_bytes()
RENAME = ["-e", "rename-tensor t:0 a_much_longer_name_than_it_had_before"]


def is_renamed(content):
    return Interpreter(model_content=content).get_tensor_details()[0]["name"] == RENAME[1].split()[-1]


def compiled(source, name):
    main = source.with_name("main.cc")
    main.write_text(
        f'#include <stdio.h>\n#include "{source.name}"\nint main() {{ fwrite({name}, 1, {name}_len, stdout); }}'
    )
    subprocess.run(["g++", main, "-o", main.with_suffix("")], check=True)
    return subprocess.run([main.with_suffix("")], check=True, capture_output=True).stdout


@pytest.mark.parametrize("spelling", ["0x{:02X}", "{}u", "0{:o}", "(char)0b{:b} /* }} */"])
def test_any_integer_spelling(flatlens, tmp_path, spelling):
    elements = ",\r\n".join(map(spelling.format, MODEL))
    (tmp_path / "m.h").write_bytes(f"int other[] = {{1, 2}};\r\nchar m[] = {{{elements}}};".encode())
    flatlens("edit", tmp_path / "m.h", "-o", tmp_path / "m.tflite")
    assert (tmp_path / "m.tflite").read_bytes() == MODEL


def test_a_c_array_is_edited_in_place(flatlens, tmp_path):
    source = tmp_path / "m.cc"
    flatlens("edit", SAMPLE, "-o", source)
    assert compiled(source, "g_m") == MODEL
    source.write_text(source.read_text() + "int other[] = {1, 2};\n")
    flatlens("edit", source, *RENAME, "-o", source)
    assert is_renamed(compiled(source, "g_m"))
    assert "int other[] = {1, 2};" in source.read_text()


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_bundle_keeps_its_other_members(flatlens, tmp_path, method):
    bundle = tmp_path / "b.task"
    with zipfile.ZipFile(bundle, "w", method) as archive:
        for name, content in [("a.tflite", MODEL), ("labels.txt", "cat"), ("b.tflite", MODEL)]:
            archive.writestr(name, content)
    assert "a.tflite, b.tflite" in flatlens("info", bundle, status=2).stderr
    flatlens("edit", f"{bundle}#a.tflite", *RENAME, "-o", bundle)
    with zipfile.ZipFile(bundle) as archive:
        assert is_renamed(archive.read("a.tflite"))
        assert (archive.read("labels.txt"), archive.read("b.tflite")) == (b"cat", MODEL)


def test_flatc_reads_our_json(flatlens, tmp_path):
    text, schema = tmp_path / "m.json", ROOT / "core/schema/declarations/tflite.fbs"
    flatlens("edit", SAMPLE, "-o", text)
    subprocess.run(
        ["flatc", "-b", "--no-warnings", "--root-type", "tflite.Model", "-o", tmp_path, schema, text], check=True
    )
    flatlens("edit", text, "-o", tmp_path / "back.tflite")

    def ports(path):
        return json.loads(flatlens("info", path, "--json").stdout)["subgraphs"]

    assert ports(tmp_path / "back.tflite") == ports(SAMPLE)
    assert Interpreter(str(tmp_path / "back.tflite")).get_input_details()
