import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import flatlens
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
FLOAT, INT8 = flatlens.SAMPLES / "digits_float.tflite", flatlens.SAMPLES / "digits_int8.tflite"
LABELS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
PATHS = sorted((flatlens.SAMPLES / "digits").rglob("*.png"))
TRUTH = [LABELS.index(path.parent.name) for path in PATHS]


def pictures():
    return (np.asarray(Image.open(path), "f4")[None, :, :, None] / 255 for path in PATHS)


def litert_choices(content):
    run = Interpreter(
        model_content=content, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    ).get_signature_runner()
    return [next(iter(run(picture=picture).values())).argmax() for picture in pictures()]


def test_parts_are_plain_objects_and_weights_are_views():
    model = flatlens.Model.open(INT8)
    first = model.operators[0]
    assert (first.type, first.options["stride_w"], first.options["padding"]) == ("CONV_2D", 2, "SAME")
    weights = model.weights(first.inputs[1])
    np.testing.assert_array_equal(
        weights, Interpreter(str(INT8)).get_tensor(int(first.inputs[1].reference.split(":")[2]))
    )
    assert not weights.flags.writeable
    assert np.shares_memory(weights, model.weights(first.inputs[1]))


def test_edits_give_a_new_model(tmp_path):
    model = flatlens.Model.open(FLOAT)
    bias = model.operators[-2].inputs[2]
    model.with_weights(bias, np.float32([0, 0, 0, 999, 0, 0, 0, 0, 0, 0])).edited("prune").save(
        path := tmp_path / "é m.tflite"
    )
    assert set(litert_choices(path.read_bytes())) == {3}
    assert bytes(model) == FLOAT.read_bytes()
    assert model.check() == []
    with pytest.raises(flatlens.Error, match="no such edit"):
        model.edited("polish")


def test_evaluate_takes_any_iterable():
    expected = np.mean(np.equal(litert_choices(FLOAT.read_bytes()), TRUTH))
    model = flatlens.Model.open(FLOAT)
    assert model.evaluate(pictures(), iter(TRUTH)).top1 == pytest.approx(expected)
    assert model.evaluate(flatlens.SAMPLES / "digits").top1 == pytest.approx(expected)


def test_a_quantized_model_runs_in_litert_and_agrees():
    model = flatlens.Model.open(FLOAT)
    small = model.quantize(pictures(), activations=8)
    assert small.report["after"]["bytes"] == len(bytes(small)) < len(bytes(model)) / 2
    assert np.mean(np.equal(litert_choices(bytes(small)), litert_choices(bytes(model)))) > 0.97
    assert small.arena_bytes() < model.arena_bytes()
    assert model.diff(small, list(pictures())[:4])["samples"] == 4


def test_a_notebook_shows_text_as_text():
    model = flatlens.Model.open(FLOAT).edited("rename-tensor picture '<b>&'")
    shown = model, model.diff(flatlens.Model.open(INT8), pictures()), model.evaluate(pictures(), TRUTH)
    for each, marks in zip(shown, (1 + len(model.operators), 1 + len(model.operators), 100), strict=True):
        page = ElementTree.fromstring(f"<p>{each._repr_html_()}</p>")
        assert len(page.findall(".//{*}rect")) == marks
    assert "<b>&" in "".join(ElementTree.fromstring(f"<p>{model._repr_html_()}</p>").itertext())


def test_numpy_is_imported_only_with_what_needs_it():
    code = "import sys, flatlens; assert 'numpy' not in sys.modules; from flatlens import *; print(Model.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "Model\n"


def test_the_manuals_examples_run(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/guide/python.md").read_text(), re.DOTALL)
    assert len(blocks) >= 2
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], cwd=tmp_path, check=True)
