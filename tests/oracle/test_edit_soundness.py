"""Whatever `edit` saves without --force loads in LiteRT and computes there what it computes here."""

import json
from pathlib import Path

import numpy as np
import pytest
from cases.builder import Case, affine, options
from editing import MNIST, MNIST_INT8, WAKE_WORD, assert_same, invoke, load, random_like, run, unpack
from random_edits import save
from trial_edits import models_of, trial

ROOT = Path(__file__).resolve().parents[2]
KERAS = ROOT / "tests/data/keras"
DIGITS = ROOT / "resources/samples/digits_float.tflite"


@pytest.mark.parametrize(("corpus", "first"), [("ops", i) for i in range(0, 600, 100)] + [("real", 0), ("real", 100)])
def test_random_edits(binary, shared, tmp_path, corpus, first):
    paths = models_of(shared, corpus)
    trials = [trial(binary, paths, seed, tmp_path) for seed in range(first, first + 100)]
    assert [(path.name, edit, fault) for path, edit, _, fault in trials if fault] == []
    assert sum(saved for _, _, saved, _ in trials) >= 15


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("real/tflite-micro/trained_lstm_int8", "set-type t:0 UINT8", "UINT8"),
        (DIGITS, "set-type t:10 FLOAT16", "FLOAT16"),
        (DIGITS, "set-option op:0 fused_activation_function TANH", "cannot apply TANH"),
        (DIGITS, "insert-op DEQUANTIZE t:0", "FLOAT32"),
        (MNIST, "resize-input t:0 1,28,28,2", "its filter is for 1 channels"),
        ("real/litert/dynamic_shapes", "set-option op:23 adj_y true", "[run-fails]"),
        ("real/tflite-micro/seanet_transpose_conv3", "set-option op:0 fused_activation_function TANH", "TANH"),
        ("ops/conv/TRANSPOSE_CONV_f32_same", "set-option op:0 stride_w 3", "stride and padding"),
        ("ops/index/STRIDED_SLICE_f32_5d", "set-option op:0 offset true", "past the end"),
        ("ops/reduce/SUM_f32_negaxis_5d", "replace-op op:0 REVERSE_V2", "neighbours"),
        ("ops/shape/TRANSPOSE_f32_runtime", "set-type t:2 INT8", "type-mismatch"),
        ("ops/unary/FAKE_QUANT_f32_16bit", "set-option op:0 narrow_range true", "narrow_range"),
        ("ops/control/WHILE_f32_few", "set-shape t:2 1,1", "one BOOL"),
        ("ops/activation/TANH_qi16_pot", "set-type t:1 FLOAT32", "FLOAT32"),
    ],
)
def test_an_edit_that_makes_a_wrong_model_is_refused(edit, name, change, cause):
    assert cause in edit.refusal(name, change)


def saved_case(case, folder):
    return save(case.model, folder / f"{case.name}.tflite")


def test_maximum_needs_one_scale(edit, tmp_path):
    m = Case("ADD", "scales")
    a, b = (m.input(m.random("int8", 4), quantization=affine(scale)) for scale in (0.1, 0.5))
    m.outputs(m.op("ADD", [a, b], options("AddOptions"), quantization=affine(0.5)))
    assert "does not rescale" in edit.refusal(saved_case(m, tmp_path), "replace-op op:0 MAXIMUM")


def test_a_version_cannot_hide_what_an_old_runtime_lacks(edit, flatlens, tmp_path):
    m = Case("FULLY_CONNECTED", "hybrid")
    weights = m.constant(m.random("int8", 3, 8), "int8", quantization=affine([0.1, 0.2, 0.3]))
    m.outputs(m.op("FULLY_CONNECTED", [m.input(m.random("float32", 1, 8)), weights], options("FullyConnectedOptions")))
    current = edit(saved_case(m, tmp_path), "set-version op:0 12")
    assert "version 12" in edit.refusal(current, "set-version op:0 9")
    forced = edit(current, "set-version op:0 9", flags=["--force"])
    [problem] = json.loads(flatlens("check", forced, "--json").stdout)["problems"]
    assert (problem["code"], problem["fix"]) == ("version-too-low", "set-version op:0:0 12")


@pytest.mark.parametrize("name", ["lstm", "lstm_sequence", "lstm_unrolled", "gru", "bidirectional", "time_distributed"])
@pytest.mark.parametrize("batch", [3, 6])
def test_a_recurrent_keras_model_takes_a_batch(edit, name, batch):
    path = KERAS / f"{name}.tflite"
    shape = load(path).get_input_details()[0]["shape"]
    items = [random_like(np.zeros(shape, np.float32), seed) for seed in range(batch)]
    saved = edit(path, f"resize-input t:0 {','.join(map(str, [batch, *shape[1:]]))}")
    assert_same(run(saved, [np.concatenate(items)]), [np.concatenate([run(path, [x])[0] for x in items])], 1e-5)


def test_a_batch_that_would_be_mixed_is_refused(edit, tmp_path):
    assert "blocks the resize" in edit.refusal(KERAS / "time_distributed_conv.tflite", "resize-input t:0 4,3,5,5,2")
    m = Case("CUMSUM", "merged")
    rows = m.op("RESHAPE", [m.input(m.random("float32", 1, 6, 3)), m.constant([6, 3], "int32")], shape=(6, 3))
    m.outputs(m.op("CUMSUM", [rows, m.constant(0, "int32")], options("CumsumOptions"), shape=(6, 3)))
    assert "items get mixed" in edit.refusal(saved_case(m, tmp_path), "resize-input t:0 4,6,3")


def test_a_batch_that_the_converter_folded_away_is_brought_back(edit, tmp_path):
    """As litert-torch writes a normalization, a mask and a residual sum."""
    m = Case("MEAN", "folded")
    x = m.input(m.random("float32", 1, 6, 4))
    means = m.op("MEAN", [x, m.constant([0, 2], "int32")], options("ReducerOptions"), shape=(6,))
    column = m.op("RESHAPE", [means, m.constant([1, 6, 1], "int32")], shape=(1, 6, 1))
    rows = m.op("RESHAPE", [m.op("SUB", [x, column], shape=(1, 6, 4)), m.constant([6, 4], "int32")], shape=(6, 4))
    picked = m.op("GATHER_ND", [x, m.constant([[[0, 5]]], "int32")], shape=(1, 1, 4))
    m.outputs(m.op("ADD", [rows, picked], shape=(1, 6, 4)))
    path = saved_case(m, tmp_path)
    items = [random_like(np.zeros((1, 6, 4), np.float32), seed) for seed in range(3)]
    expected = np.concatenate([run(path, [item])[0] for item in items])
    assert_same(run(edit(path, "resize-input t:0 3,6,4"), [np.concatenate(items)]), [expected], 1e-6)


def test_pasted_variables_stay_apart(edit):
    """A model pasted beside itself gives what it gives alone, and so does the copy, invocation after invocation."""
    original = edit.path(WAKE_WORD)
    main = unpack(original).subgraphs[0]
    copy = f"t:{len(main.tensors) + main.outputs[0] - (main.outputs[0] > main.inputs[0])}"
    both, alone = (
        load(edit(WAKE_WORD, f"paste {original} --input t:{main.inputs[0]}", f"add-output {copy}")),
        load(original),
    )
    for step in range(20):
        x = [random_like(edit.inputs(WAKE_WORD)[0], step)]
        assert_same(invoke(both, x), invoke(alone, x) * 2)
    names = [
        op.builtinOptions.sharedName
        for op in unpack(edit.folder / "1.tflite").subgraphs[0].operators
        if hasattr(op.builtinOptions, "sharedName")
    ]
    assert len(set(names)) == len(names) > 0


def test_a_custom_operator_is_added_with_its_options(edit):
    from flatbuffers import flexbuffers

    saved = edit(MNIST_INT8, "add-op CUSTOM:Mine --input t:0 --option gain=2.5 --option taps=3", "add-output t:last")
    added = unpack(saved).subgraphs[0].operators[-1]
    assert flexbuffers.Loads(added.customOptions.tobytes()) == {"gain": 2.5, "taps": 3}
