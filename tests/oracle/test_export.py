"""Exported files, read back by other people's parsers and compared with LiteRT's view of the model."""

import csv
import ctypes
import json
import os
import pty
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest
import random_edits
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from PIL import Image
from pypdf import PdfReader

SAMPLES = Path(__file__).resolve().parents[2] / "resources/samples"
HOSTILE = [
    b"</script><script>x()</script>",
    b'"><img src=x onerror=x()>',
    b'"]; a -> b; //\\',
    b"=cmd|' /C x'!A0",
    b"*/ #error x ??/",
    b"../../escaped",
    b"]]>&amp;<!--\\N",
    b"a,b\n\x00\x1b\xff\xef\xbf\xbf",
]
FORMATS = "svg,png,pdf,html,dot,json,csv,npz,tflite,circle,cc"


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, text):
        self.texts.append(text)


def graphviz_counts(path):
    graphviz = ctypes.CDLL("libcgraph.so")
    graphviz.agmemread.restype = ctypes.c_void_p
    graph = ctypes.c_void_p(graphviz.agmemread(path.read_bytes()))
    assert graph and graphviz.agerrors() == 0
    return graphviz.agnnodes(graph), graphviz.agnedges(graph)


def renamed_everywhere(name):
    model = random_edits.load(SAMPLES / "digits_int8.tflite")
    graph = model.subgraphs[0]
    model.description = graph.name = name
    for tensor in graph.tensors:
        tensor.name = name
    code = model.operatorCodes[graph.operators[-1].opcodeIndex]
    code.builtinCode = code.deprecatedBuiltinCode = schema.BuiltinOperator.CUSTOM
    code.customCode = name
    for named in model.metadata or []:
        named.name = name
    for signature in model.signatureDefs or []:
        signature.signatureKey = name
    return model


@pytest.fixture(scope="module")
def hostile(flatlens, tmp_path_factory):
    """The output folder for a model named harmlessly, as `plain`, and one for each hostile name, by its index."""
    root = tmp_path_factory.mktemp("hostile")
    (root / "a/in").mkdir(parents=True)
    for stem, name in [("plain", b"harmless"), *enumerate(HOSTILE)]:
        random_edits.save(renamed_everywhere(name), root / f"a/in/{stem}.tflite")
    flatlens("export", root / "a/in", "--format", FORMATS, "-o", root / "a/out")
    return root / "a/out"


def test_names_steer_no_path(hostile):
    suffixes = [*FORMATS.split(","), "h", "tensors.csv"]
    stems = ["plain", *range(len(HOSTILE))]
    expected = {f"a/out/{stem}.{suffix}" for stem in stems for suffix in suffixes}
    expected |= {f"a/in/{stem}.tflite" for stem in stems} | {"a/out/index.html", "a/out/summary.csv"}
    root = hostile.parents[1]
    assert {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()} == expected
    for stem in stems:
        assert not any("/" in key for key in np.load(hostile / f"{stem}.npz") if ".." in key or key[0] == "/")


@pytest.mark.parametrize("index", range(len(HOSTILE)))
def test_names_stay_text(hostile, index):
    name = HOSTILE[index].decode(errors="replace")
    drawing = ElementTree.parse(hostile / f"{index}.svg")
    assert {element.tag.split("}")[1] for element in drawing.iter()} == {"svg", "title", "path", "text"}

    page, plain = Page(hostile / f"{index}.html"), Page(hostile / "plain.html")
    assert set(page.tags) == set(plain.tags) and page.tags.count("script") == 1
    assert {key for key, _ in page.attributes} == {key for key, _ in plain.attributes}
    assert all(value.startswith("#") for key, value in page.attributes if key in ("href", "src"))
    if name.isprintable():
        assert name in page.texts and name in "".join(drawing.getroot().itertext())

    assert graphviz_counts(hostile / f"{index}.dot") == graphviz_counts(hostile / "plain.dot")
    assert json.loads((hostile / f"{index}.json").read_bytes())["description"] == name
    cell = "'" * (name[0] == "=") + name.replace("\0", "\\x00").replace("\x1b", "\\x1b")
    assert {row["name"] for row in rows_of(hostile / f"{index}.tensors.csv")} == {cell}

    main = hostile.parents[2] / f"main{index}.cc"
    main.write_text(
        f'#include <stdio.h>\n#include "{hostile}/{index}.cc"\n'
        f"int main() {{ fwrite(g_{index}, 1, g_{index}_len, stdout); }}"
    )
    subprocess.run(["g++", "-trigraphs", main, "-o", main.with_suffix("")], check=True)
    content = subprocess.run([main.with_suffix("")], check=True, capture_output=True).stdout
    assert content == (hostile / f"../in/{index}.tflite").read_bytes()


def test_the_index_links_to_files_of_any_name(flatlens, tmp_path):
    (tmp_path / "in/a b").mkdir(parents=True)
    for name in ("a b/<i>#1?.tflite", "javascript:x%20é.tflite"):
        (tmp_path / "in" / name).write_bytes((SAMPLES / "digits_int8.tflite").read_bytes())
    flatlens("export", tmp_path / "in", "--format", "html,svg", "-o", tmp_path / "out")
    page = Page(tmp_path / "out/index.html")
    links = {value for key, value in page.attributes if key == "href"}
    assert len(links) == 4 and "i" not in page.tags and not any(set(link) & set(":#?") for link in links)
    assert all((tmp_path / "out" / unquote(link)).is_file() for link in links)


def test_a_pdf_has_real_text_on_a_page_for_each_subgraph(flatlens, tmp_path):
    source = SAMPLES / "running_sum_rnn.tflite"
    flatlens("export", source, "--format", "pdf,png,svg", "--dark", "-o", tmp_path)
    pages = PdfReader(tmp_path / "running_sum_rnn.pdf", strict=True).pages
    assert len(pages) == len(random_edits.load(source).subgraphs) > 1
    assert "WHILE" in pages[0].extract_text()
    drawing = ElementTree.parse(tmp_path / "running_sum_rnn.svg").getroot()
    picture = Image.open(tmp_path / "running_sum_rnn.png")
    assert picture.size == (2 * int(drawing.get("width")), 2 * int(drawing.get("height")))
    assert max(picture.getpixel((0, 0))) < 64


@pytest.fixture(scope="module")
def corpus(flatlens, shared, tmp_path_factory):
    """Triples of a TFLite model of the corpus, its stem in the output, and its stem in one with real values."""
    stored, real, source = tmp_path_factory.mktemp("stored"), tmp_path_factory.mktemp("real"), shared / "corpus/real"
    assert not flatlens("export", source, "--format", "json,csv,npz,dot", "-o", stored).stderr
    flatlens("export", source, "--format", "npz", "--real", "--no-index", "-o", real)
    rows = [row for row in rows_of(stored / "summary.csv") if row["model"].endswith(".tflite")]
    assert len(rows) == len(list(source.rglob("*.tflite")))
    return [(source / row["model"], stored / row["stem"], real / row["stem"]) for row in rows]


def test_the_structure_is_that_of_the_schema(corpus):
    for source, stem, _ in corpus:
        model, described = random_edits.load(source), json.loads(Path(f"{stem}.json").read_text())
        assert len(rows_of(Path(f"{stem}.csv"))) == sum(len(graph.operators or []) for graph in model.subgraphs)
        assert graphviz_counts(Path(f"{stem}.dot"))[0] > 0
        for index, (graph, entry) in enumerate(zip(model.subgraphs, described["subgraphs"], strict=True)):
            for op, found in zip(graph.operators or [], entry["operators"], strict=True):
                inputs = [] if op.inputs is None else op.inputs
                assert found["inputs"] == [f"t:{index}:{i}" if i >= 0 else None for i in inputs], source
                if isinstance(op.builtinOptions, schema.Conv2DOptionsT):
                    assert found["options"]["stride_w"] == op.builtinOptions.strideW
                    assert found["options"]["padding"] == ["SAME", "VALID"][op.builtinOptions.padding]
            for tensor, found in zip(graph.tensors or [], entry["tensors"], strict=True):
                assert found["name"] == (tensor.name or b"").decode(errors="replace")
                assert found["shape"] == ([] if tensor.shape is None else list(tensor.shape))
                assert getattr(schema.TensorType, found["type"]) == tensor.type
                if tensor.quantization and tensor.quantization.scale is not None and len(tensor.quantization.scale):
                    assert found["quantization"]["scale"] == tensor.quantization.scale.tolist()


def test_weights_are_those_that_litert_holds(corpus):
    compared = 0
    for source, stem, real_stem in corpus:
        stored, real = np.load(f"{stem}.npz"), np.load(f"{real_stem}.npz")
        subgraphs = json.loads(Path(f"{stem}.json").read_text())["subgraphs"]
        assert len(stored) == len(real) == sum(each["constant"] for graph in subgraphs for each in graph["tensors"])
        try:
            interpreter = Interpreter(str(source), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
        except ValueError:  # LiteRT refuses a few models of the corpus, so it has no answer for them.
            continue
        for details in interpreter.get_tensor_details():
            entry = subgraphs[0]["tensors"][details["index"]]
            if not entry["constant"] or entry["type"] in ("STRING", "INT4", "INT2") or "sparsity" in entry:
                continue
            key = entry["id"] if entry["id"] in stored else entry["name"]
            values = interpreter.get_tensor(details["index"])
            np.testing.assert_array_equal(stored[key], values, strict=True)
            scales, zeros, axis = map(
                details["quantization_parameters"].get, ("scales", "zero_points", "quantized_dimension")
            )
            if len(scales) > 0 and values.dtype.kind in "iu":
                shape = [-1 if each == axis or values.ndim == 1 else 1 for each in range(values.ndim)]
                values = np.float32((values - zeros.reshape(shape).astype(float)) * scales.reshape(shape))
            np.testing.assert_array_equal(real[key], values)
            compared += 1
    assert compared > 1000


def test_sparse_weights_are_what_densify_gives(corpus):
    compared = 0
    for source, stem, _ in corpus:
        graph = json.loads(Path(f"{stem}.json").read_text())["subgraphs"][0]
        densifiers = [op for op in graph["operators"] if op["type"] == "DENSIFY"]
        if not densifiers:
            continue
        interpreter = Interpreter(
            str(source),
            experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
            experimental_preserve_all_tensors=True,
        )
        interpreter.allocate_tensors()
        interpreter.invoke()
        for op in densifiers:
            sparse, dense = (int(op[side][0].split(":")[2]) for side in ("inputs", "outputs"))
            exported = np.load(f"{stem}.npz")[graph["tensors"][sparse]["name"]]
            np.testing.assert_array_equal(exported, interpreter.get_tensor(dense), strict=True)
            compared += 1
    assert compared > 0


def test_only_a_terminal_gets_a_progress_bar(binary, flatlens, tmp_path):
    arguments = ["export", SAMPLES, "--format", "json", "-o", tmp_path]
    assert flatlens(*arguments).stderr == ""
    terminal, line = pty.openpty()
    subprocess.run([binary, *arguments], stdout=subprocess.DEVNULL, stderr=line, check=True)
    os.close(line)
    shown = os.read(terminal, 4096).decode()
    os.close(terminal)
    count = len([path for path in SAMPLES.iterdir() if path.suffix in (".tflite", ".circle", ".pb", ".pbtxt")])
    assert f"] 0/{count} files" in shown and f"#] {count}/{count} files" in shown and shown.endswith("\r\x1b[K")
