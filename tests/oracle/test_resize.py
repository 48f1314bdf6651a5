import numpy as np
import pytest
from editing import FACES, MNIST, SIGNATURES, assert_same, invoke, load, random_like, run, unpack


def resized(edit, name, *shapes):
    inputs = unpack(edit.path(name)).subgraphs[0].inputs
    return edit(
        name,
        *(f"resize-input t:{index} {','.join(map(str, shape))}" for index, shape in zip(inputs, shapes, strict=True)),
    )


def assert_declared_as_computed(path, inputs):
    interpreter = load(path, experimental_preserve_all_tensors=True)
    invoke(interpreter, inputs)
    declared = unpack(path).subgraphs[0].tensors
    for detail in interpreter.get_tensor_details():
        if detail["index"] < len(declared) and declared[detail["index"]].shape is not None:
            assert list(detail["shape"]) == list(declared[detail["index"]].shape), detail["name"]


@pytest.mark.parametrize(
    "name",
    [
        FACES,
        MNIST,
        "real/mlperf-tiny/kws_ref_model",
        "real/coral/mobilenet_v1_0.25_128_quant",
        "real/coral/keras_lstm_mnist_ptq",
        "real/tflite-micro/trained_lstm",
        "real/tflite-micro/keyword_scrambled",
        "ops/conv/TRANSPOSE_CONV_f32_valid_stride",
        "real/wake-word/vad",
        "real/wake-word/okay_nabu_v1",
        "real/wake-word/okay_nabu_v2",
        "real/coral/split_concat",
    ],
)
def test_a_batch_equals_single_runs(edit, name):
    """Also in later invocations, where each item must have kept a state of its own."""
    samples = edit.inputs(name)
    saved = resized(edit, name, *[(4, *sample.shape[1:]) for sample in samples])
    batched, singles = load(saved), [load(edit.path(name)) for _ in range(4)]
    for step in range(2):
        items = [[random_like(sample, 4 * step + item) for sample in samples] for item in range(4)]
        expected = [invoke(single, item) for single, item in zip(singles, items, strict=True)]
        batch = [np.concatenate(parts) for parts in zip(*items, strict=True)]
        outputs = invoke(batched, batch)
        assert_same(outputs, [np.concatenate(parts) for parts in zip(*expected, strict=True)], 1e-5)
    if name == FACES:
        assert outputs[0].shape == (4, 896, 16)
    assert_declared_as_computed(saved, batch)


@pytest.mark.parametrize(
    ("name", "size", "outputs"),
    [
        (FACES, 256, [(1, 3584, 16), (1, 3584, 1)]),
        ("real/coral/mobilenet_v1_0.25_128_quant", 192, [(1, 1001)]),
        ("real/coral/deeplabv3_mnv2_dm05_pascal_quant", 129, [(1, 129, 129)]),
    ],
)
def test_resolution(edit, name, size, outputs):
    saved = resized(edit, name, (1, size, size, 3))
    x = [random_like(np.zeros((1, size, size, 3), edit.inputs(name)[0].dtype), 0)]
    assert [output.shape for output in run(saved, x)] == outputs
    assert_declared_as_computed(saved, x)


def test_time_major_state_follows_the_second_axis_only(edit):
    name = "ops/recurrent/UNIDIRECTIONAL_SEQUENCE_RNN_f32_tanh_timemajor"
    [x] = edit.inputs(name)
    [once], [negated] = run(edit.path(name), [x]), run(edit.path(name), [-x])
    wider, longer = np.concatenate([x, -x], 1), np.concatenate([x, -x], 0)
    assert_same(run(resized(edit, name, wider.shape), [wider]), [np.concatenate([once, negated], 1)], 1e-5)
    assert_same([run(resized(edit, name, longer.shape), [longer])[0][: len(x)]], [once], 1e-5)


@pytest.mark.parametrize("name", ["WHILE_f32_nested_triangular", "IF_f32_inwhile", "IF_f32_aroundwhile"])
def test_a_batch_passes_through_loops_and_branches(edit, name):
    name = f"ops/control/{name}"
    *counts, data = edit.inputs(name)
    doubled = np.concatenate([data, data])
    saved = edit(
        name, f"resize-input t:{unpack(edit.path(name)).subgraphs[0].inputs[-1]} {len(doubled)},{data.shape[1]}"
    )
    (single,) = run(edit.path(name), [*counts, data])
    assert_same(run(saved, [*counts, doubled]), [np.concatenate([single, single])], 1e-5)


def test_there_and_back_computes_the_same(edit):
    x = edit.inputs(FACES)
    back = resized(edit, resized(edit, FACES, (3, 64, 192, 3)), x[0].shape)
    assert_same(run(back, x), run(edit.path(FACES), x))


def test_inputs_that_must_change_together(edit):
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 3, 7)).astype(np.float32)
    assert_same(run(resized(edit, SIGNATURES, (3, 7), (3, 7)), [a, b]), [a + b])


def test_the_blocking_operator_is_named(edit):
    """A picture twice as high has a whole number of the dense layer's rows, so the layer would accept it."""
    assert "op:0:3 (FULLY_CONNECTED) blocks" in edit.refusal(MNIST, "resize-input t:0 1,56,28,1")
