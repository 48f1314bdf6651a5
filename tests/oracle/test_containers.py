"""C arrays, bundles and JSON, against the compiler, zipfile, flatc and LiteRT."""

import csv
import importlib
import json
import subprocess
import zipfile
from pathlib import Path

import pytest
from ai_edge_litert.interpreter import Interpreter
from editing import DETECTOR, MNIST, MNIST_INT8, assert_same, run, unpack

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
    assert "a.tflite, b.tflite" in flatlens("check", bundle, status=2).stderr
    flatlens("edit", f"{bundle}#a.tflite", *RENAME, "-o", bundle)
    with zipfile.ZipFile(bundle) as archive:
        assert is_renamed(archive.read("a.tflite"))
        assert (archive.read("labels.txt"), archive.read("b.tflite")) == (b"cat", MODEL)


@pytest.mark.parametrize(("name", "compiler"), [("m.c", "gcc"), ("m.h", "gcc"), ("m.h", "g++"), ("m.cpp", "g++")])
def test_a_new_array_compiles_aligned(flatlens, tmp_path, name, compiler):
    flatlens("convert", SAMPLE, tmp_path / name)
    main = tmp_path / "main.c"
    main.write_text(
        '#include <stdio.h>\n#include "m.h"\n'
        "int main(void) { fwrite(g_m, 1, g_m_len, stdout); return (size_t)g_m % 16; }"
    )
    sources = [] if name == "m.h" else [tmp_path / name]
    subprocess.run([compiler, "-Wall", "-Werror", main, *sources, "-o", tmp_path / "main"], check=True)
    assert subprocess.run([tmp_path / "main"], check=True, capture_output=True).stdout == MODEL


def test_litert_runs_weights_stored_either_way(edit):
    outside = edit(MNIST, "store-weights outside")
    inline = edit(outside, "store-weights inline")
    assert any(buffer.offset for buffer in unpack(outside).buffers)
    assert not any(buffer.offset for buffer in unpack(inline).buffers)
    for path in (outside, inline):
        assert_same(run(path, edit.inputs(MNIST)), run(edit.path(MNIST), edit.inputs(MNIST)))


def schema_from_facts(shared, prefix, root, identifier, folder):
    """A schema for flatc from the tables of wire-format facts, and so independent of our declarations."""

    def grouped(kind):
        groups = {}
        with (shared / "formats" / f"{prefix}.{kind}.tsv").open() as file:
            for name, *row in list(csv.reader(file, delimiter="\t"))[1:]:
                groups.setdefault(name, []).append(row)
        return groups.items()

    lines = [f"root_type {root};", f'file_identifier "{identifier}";' if identifier else ""]
    declarations = []
    for name, rows in grouped("enums"):
        kind, underlying = rows[0][:2]
        rows.sort(key=lambda row: int(row[3]))
        values = ", ".join(f"{row[2]} = {row[3]}" for row in rows if (kind, row[2]) != ("union", "NONE"))
        declarations.append(
            f"union {name} {{{values}}}" if kind == "union" else f"enum {name}:{underlying} {{{values}}}"
        )
    for name, rows in grouped("fields"):
        fields = [
            f"{field}:{kind}{'' if default == '-' else ' = ' + default} (id: {slot});"
            for slot, field, kind, default, flags in rows
            if slot != "-" and "union_tag" not in flags
        ]
        declarations.append(f"table {name} {{{' '.join(fields)}}}")
    (path := folder / f"{prefix}.fbs").write_text("\n".join(declarations + lines))
    return path


def flatc(*arguments):
    subprocess.run(["flatc", "--no-warnings", *arguments], check=True)


@pytest.mark.parametrize(
    "name", [f"{MNIST_INT8}.tflite", "real/litert/multi_signature_model.tflite", "real/one-vscode/while_000.circle"]
)
def test_json_goes_through_flatc_both_ways(flatlens, shared, tmp_path, monkeypatch, name):
    monkeypatch.syspath_prepend(shared / "accept")
    flatmodel = importlib.import_module("flatmodel")
    model = shared / "corpus" / name
    dialect = model.suffix[1:]
    declarations = schema_from_facts(shared, dialect, "Model", "TFL3" if dialect == "tflite" else "CIR0", tmp_path)
    flatlens("convert", model, tmp_path / "ours.json")
    flatc("-b", "-o", tmp_path, declarations, tmp_path / "ours.json")
    assert not list(flatmodel.differences(flatmodel.load(model), flatmodel.load(tmp_path / "ours.bin")))

    # flatc rounds floats as it prints, so its own reading of that text is the measure.
    for style in ([], ["--strict-json", "--defaults-json"]):
        theirs, back = tmp_path / f"{model.stem}.json", tmp_path / f"back{model.suffix}"
        flatc("-t", *style, "-o", tmp_path, declarations, "--", model)
        flatc("-b", "-o", tmp_path, declarations, theirs)
        flatlens("convert", theirs, back)
        assert not list(flatmodel.differences(flatmodel.load(theirs.with_suffix(".bin")), flatmodel.load(back)))


@pytest.mark.parametrize(
    ("model", "entry", "facts", "root"),
    [
        (DETECTOR, "TFLITE_METADATA", "tflite_metadata", "ModelMetadata"),
        (MNIST_INT8, "CONVERSION_METADATA", "conversion_metadata", "ConversionMetadata"),
    ],
)
def test_metadata_reads_as_in_flatc(flatlens, edit, shared, tmp_path, model, entry, facts, root):
    unpacked = unpack(edit.path(model))
    (found,) = [item for item in unpacked.metadata if item.name.decode() == entry]
    (tmp_path / "blob.bin").write_bytes(unpacked.buffers[found.buffer].data.tobytes())
    declarations = schema_from_facts(shared, facts, root, None, tmp_path)
    flatc("-t", "--strict-json", "--raw-binary", "-o", tmp_path, declarations, "--", tmp_path / "blob.bin")
    info = json.loads(flatlens("info", edit.path(model), "--json").stdout)
    contents = {item["name"]: item.get("content") for item in info["metadata"]}
    assert contents[entry] == json.loads((tmp_path / "blob.json").read_text())


def test_packed_files_come_out_as_zipfile_reads_them(flatlens, edit, tmp_path):
    flatlens("unpack", edit.path(DETECTOR), "-o", tmp_path / "out")
    with zipfile.ZipFile(edit.path(DETECTOR)) as archive:
        expected = {name: archive.read(name) for name in archive.namelist()}
    assert expected and {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == expected
