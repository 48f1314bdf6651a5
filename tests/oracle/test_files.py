"""Archives as zipfile makes them, files that are no models, and text on its way to a terminal."""

import gzip
import io
import json
import re
import struct
import subprocess
import zipfile

import numpy as np
import pytest
import random_edits
from editing import unpack
from test_containers import MODEL, RENAME, ROOT, SAMPLE, is_renamed
from test_export import renamed_everywhere

BARE = MODEL[: MODEL.index(b"PK\3\4")]
LABELS = b"".join(b"class %d\n" % i for i in range(1000))


class Stream(io.BytesIO):
    """zipfile puts the sizes after the data when it cannot seek."""

    def seek(self, *_):
        raise OSError


def zipped(members, prefix=b"", counted=False, method=zipfile.ZIP_STORED, stream=False):
    file = (Stream if stream else io.BytesIO)()
    file.write(prefix if counted else b"")
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return (b"" if counted else prefix) + file.getvalue()


@pytest.fixture(params=[False, True], ids=["zip32", "zip64"])
def either_width(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1)


@pytest.mark.usefixtures("either_width")
@pytest.mark.parametrize("prefix", [b"", bytes(4), b"#!/bin/sh\n" * 20])
@pytest.mark.parametrize("counted", [False, True])
@pytest.mark.parametrize("style", [{}, {"method": zipfile.ZIP_DEFLATED, "stream": True}])
def test_a_bundle_after_other_bytes(flatlens, tmp_path, prefix, counted, style):
    bundle = tmp_path / "b.task"
    bundle.write_bytes(zipped({"é.txt": LABELS, "m.tflite": MODEL, "z": b"odd"}, prefix, counted, **style))
    flatlens("edit", bundle, *RENAME, "-o", bundle)
    saved = bundle.read_bytes()
    assert saved.startswith(prefix)
    with zipfile.ZipFile(bundle) as archive:
        assert is_renamed(archive.read("m.tflite")) and archive.getinfo("m.tflite").compress_type == zipfile.ZIP_STORED
        assert (archive.read("é.txt"), archive.read("z")) == (LABELS, b"odd")
        for entry in archive.infolist():
            start = entry.header_offset + 30 + sum(struct.unpack_from("<HH", saved, entry.header_offset + 26))
            assert entry.compress_type != zipfile.ZIP_STORED or start % 16 == 0


@pytest.mark.usefixtures("either_width")
@pytest.mark.parametrize("counted", [False, True])
def test_packed_files_survive_a_save(flatlens, tmp_path, counted):
    model = tmp_path / "m.tflite"
    model.write_bytes(zipped({"a": b"first", "labels.txt": LABELS}, BARE, counted))
    flatlens("edit", model, *RENAME, "-o", model)
    assert flatlens("unpack", model, "labels.txt").stdout == LABELS.decode()
    with zipfile.ZipFile(model) as archive:
        assert archive.read("labels.txt") == LABELS
        assert model.read_bytes()[archive.infolist()[1].header_offset :].startswith(b"PK\3\4")


def test_labels_in_a_zip64_name_the_classes(flatlens, shared, tmp_path):
    flatlens("edit", shared / "corpus/faults/packed_zip64.tflite", *RENAME, "-o", tmp_path / "m.tflite")
    result = flatlens("run", tmp_path / "m.tflite", "--random", "1", "--top", "1", "-o", tmp_path / "out.npz")
    (scores,) = np.load(tmp_path / "out.npz").values()
    assert f"class {'abcdefgh'[scores.argmax()]}" in result.stdout


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("name", ["bad.tflite", "bad.task"])
@pytest.mark.parametrize("offset", [0, 26, 44, 2000, -10])
def test_a_damaged_member_harms_no_other(flatlens, tmp_path, method, name, offset):
    bad = MODEL if name == "bad.tflite" else zipped({"in.tflite": MODEL})
    content = bytearray(zipped({name: bad, "good.tflite": MODEL}, method=method))
    content[offset % zipfile.ZipFile(io.BytesIO(content)).getinfo("good.tflite").header_offset] ^= 0xFF
    (bundle := tmp_path / "b.task").write_bytes(content)
    flatlens("convert", f"{bundle}#good.tflite", tmp_path / "good.tflite")
    assert (tmp_path / "good.tflite").read_bytes() == MODEL
    # Only the header's signature is not needed to read the member.
    flatlens("unpack", bundle, "-o", tmp_path / "out", status=0 if offset == 0 else 1)
    whole = {"good.tflite": MODEL} | ({name: bad} if offset == 0 else {})
    assert {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == whole


def test_a_bundle_that_is_cut_short_is_not_its_inner_one(flatlens, tmp_path):
    inner = zipped({"in.tflite": MODEL})
    whole = zipped({"in.task": inner, "m.tflite": MODEL})
    (tmp_path / "b.task").write_bytes(whole[: whole.index(inner) + len(inner)])
    assert "cut short" in flatlens("info", tmp_path / "b.task", status=2).stderr


@pytest.mark.parametrize("tail", [b"sig", b"\0\0\0\0\0signed", b"a signature of more than 16 bytes"])
def test_bytes_after_the_flatbuffer_stay_as_they_are(flatlens, tmp_path, tail):
    first, model = tmp_path / "first.tflite", tmp_path / "m.tflite"
    first.write_bytes(BARE + tail)
    model.write_bytes(BARE + tail)
    for edit in ["set-description a", "store-weights outside", "set-description abcde", "store-weights inline"] * 2:
        flatlens("edit", model, "-e", edit, "-o", model)
        assert model.read_bytes().endswith(tail)
    flatlens("edit", model, "-e", f"set-description '{unpack(first).description.decode()}'", "-o", model)
    assert json.loads(flatlens("diff", first, model, "--json").stdout)["changes"] == []


def test_a_table_that_nothing_points_at_is_part_of_the_flatbuffer(flatlens, shared, tmp_path):
    model = shared / "corpus/real/tflite-support/mobilenet_v2_1.0_224_quant.tflite"
    flatlens("convert", model, tmp_path / "m.json")
    assert json.loads(flatlens("diff", model, tmp_path / "m.json", "--json").stdout)["changes"] == []


POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:0123\nsize 12345\n"
EON = (
    b'/* Generated */\n#include "edge-impulse-sdk/tensorflow/lite/c/common.h"\nconst int8_t tensor_data1[] = {1, 2};\n'
)
MISTAKES = {
    "pointer.tflite": (POINTER, "git lfs pull"),
    "pointer.json": (POINTER, "git lfs pull"),
    "pointer.pb": (POINTER, "git lfs pull"),
    "pointer.cc": (POINTER, "git lfs pull"),
    "pointers.zip": (zipped({"m.tflite": POINTER}), "git lfs pull"),
    "page.tflite": (b"\n\n<!DOCTYPE html>\n<html lang='en'>", "web page"),
    "page.task": ("<!-- saved -->\r\n<HTML>".encode("utf-16"), "web page"),
    "m.tflite.gz": (gzip.compress(MODEL), "gunzip"),
    "m.h5": (b"\x89HDF\r\n\x1a\n" + bytes(100), "TFLiteConverter"),
    "m.keras": (zipped({"config.json": "{}", "model.weights.h5": b"\x89HDF"}), "TFLiteConverter"),
    "m.onnx": (b"\x08\x08\x12\x07pytorch\x1a\x052.1.0", "ONNX"),
    "bare.onnx": (b"\x08\x0a\x3a\x20\x0a\x0c\x0a\x01x\x12\x01y", "ONNX"),
    "tflite_learn_5_compiled.cpp": (EON, "EON"),
    "library.zip": (zipped({"tflite-model/tflite_learn_5_compiled.cpp": EON}), "EON"),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_file_that_is_no_model_is_named(flatlens, tmp_path, name):
    content, advice = MISTAKES[name]
    (tmp_path / name).write_bytes(content)
    assert advice in flatlens("info", tmp_path / name, status=2).stderr


HOSTILE = "a\x1b[2Jb\x9bc\u202ed\u2066e\x7f\r\x07".encode() + b"\x9b"
CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


@pytest.mark.parametrize(
    "line",
    [
        *(f"{line}{form}" for form in ("", " --json") for line in (
            "info M", "info P", "info M --fit", "info B", "check M", "check M --target micro",
            "diff M S", "diff S M --all",
            "run M --random 1", "run M --random 1 --profile", "run M --random 1 --signature none",
            "run P --random 1", "run P --random 1 --profile", "diff P P --run --random 1",
            "debug P --random 1 -e step -e where -e continue", "debug M --random 1 -e continue",
        )),
        "info M --resolver", "diff S M --csv o.csv --html o.html", "convert M o.json", "convert M o.circle",
        "edit M -e prune -o o.json", "edit P --dry-run -e bypass\top:0", "unpack B -o o", "unpack B none", "check B",
        "export M B --format json,csv,dot,svg,html -o o", "git-diff M", "info S M", "M",
    ],
)  # fmt: skip
def test_no_control_character_gets_out(tmp_path, line):
    name = HOSTILE[:-1].decode()
    random_edits.save(renamed_everywhere(HOSTILE), tmp_path / f"{name}.tflite")
    plain = unpack(SAMPLE)
    for tensor in plain.subgraphs[0].tensors:
        tensor.name = HOSTILE + tensor.name
    random_edits.save(plain, tmp_path / "p.tflite")
    bare = (tmp_path / "p.tflite").read_bytes()
    (tmp_path / "p.tflite").write_bytes(zipped({"labels.txt": (name[:-2] + "\n") * 10}, bare))
    (tmp_path / f"{name}.task").write_bytes(zipped({f"{name}{i}.tflite": MODEL for i in range(2)}))
    files = {"M": f"{name}.tflite", "B": f"{name}.task", "P": "p.tflite", "S": SAMPLE}
    words = [files.get(word, word.replace("\t", " ")) for word in line.split(" ")]
    done = subprocess.run([ROOT / "build/flatlens", *words], cwd=tmp_path, capture_output=True, env={}, check=False)
    assert done.returncode in (0, 1, 2)
    written = [path for path in tmp_path.rglob("*") if path.suffix in (".csv", ".json", ".dot", ".svg", ".html")]
    for text in [done.stdout, done.stderr, *(path.read_bytes() for path in written)]:
        assert not CONTROLS.search(text.decode()), text
    if line == "info P --json":
        assert json.loads(done.stdout)["subgraphs"][0]["inputs"][0]["name"].startswith(name)
