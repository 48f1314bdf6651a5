"""Each kind of edit, by what LiteRT computes with the saved model."""

import numpy as np
import pytest
from editing import (
    DETECTOR,
    FACES,
    LOOP,
    MNIST,
    MNIST_INT8,
    SIGNATURES,
    WAKE_WORD,
    assert_same,
    invoke,
    load,
    operator_types,
    operators,
    random_like,
    run,
    trace,
    unpack,
)

A, B = np.random.default_rng(0).uniform(-1, 1, (2, 10, 10)).astype(np.float32)


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum(-1, keepdims=True)


def call(path, key, **inputs):
    return load(path).get_signature_runner(key)(**inputs)


def test_names_and_signatures(edit):
    saved = edit(
        SIGNATURES,
        "rename-tensor t:0 first",
        "rename-subgraph 0 plus",
        "rename-signature sub minus",
        "rename-signature-input minus a right",
        "rename-signature-output minus output difference",
        "remove-signature mul",
        "add-signature times --in 1",
    )
    assert load(saved).get_input_details()[0]["name"] == "first"
    assert unpack(saved).subgraphs[0].name == b"plus"
    assert set(load(saved).get_signature_list()) == {"add", "minus", "times"}
    expected = call(edit.path(SIGNATURES), "sub", a=A, b=B)["output"]
    assert_same([call(saved, "minus", right=A, b=B)["difference"]], [expected])


def test_outputs_are_added_moved_and_removed_with_the_signature(edit):
    value = trace(edit.path(MNIST), x := edit.inputs(MNIST))
    saved = edit(
        MNIST,
        "rename-tensor t:10 hidden",
        "add-output hidden",
        "add-output t:8",
        "move-output t:8 0",
        "remove-output t:12",
    )
    assert_same(run(saved, x), [value(8), value(10)])
    named = call(saved, "serving_default", conv2d_input=x[0])
    assert len(named) == 2 and "dense_1" not in named
    assert_same([named["hidden"]], [value(10)])


def test_inputs_are_added_moved_and_removed(edit):
    logits = np.arange(10, dtype=np.float32)[None] / 3
    saved = edit(MNIST, "add-input t:11", "move-input t:11 0")
    assert_same(run(saved, [logits, *edit.inputs(MNIST)]), [softmax(logits)], 1e-6)
    saved = edit(MNIST, "add-input t:11", "prune", "remove-input t:0")
    assert_same(run(saved, [logits]), [softmax(logits)], 1e-6)


def test_option(edit):
    value = trace(edit.path(MNIST), x := edit.inputs(MNIST))
    assert_same(run(edit(MNIST, "set-option op:5 beta 0.25"), x), [softmax(value(11) / 4)], 1e-6)


def test_option_that_changes_shapes(edit):
    value = trace(edit.path(MNIST), x := edit.inputs(MNIST))
    saved = edit(MNIST, "extract --to t:7", "set-option op:0 padding VALID")
    assert list(unpack(saved).subgraphs[0].tensors[-1].shape) == [1, 26, 26, 8]
    assert_same(run(saved, x), [value(7)[:, 1:-1, 1:-1]], 1e-6)


def test_custom_option(edit):
    boxes, classes, scores, _ = run(edit.path(DETECTOR), x := edit.inputs(DETECTOR))
    saved = edit(DETECTOR, "set-option op:63 max_detections 3")
    assert_same(run(saved, x)[:3], [boxes[:, :3], classes[:, :3], scores[:, :3]])
    assert "add-option" in edit.refusal(DETECTOR, "set-option op:63 max_detection 3")


def test_version(edit):
    saved = edit(MNIST, "set-version op:0 8")
    assert operators(saved)[0] == ("CONV_2D", 8)
    assert_same(run(saved, x := edit.inputs(MNIST)), run(edit.path(MNIST), x))
    assert "versions 1 to 8" in edit.refusal(MNIST, "set-version op:0 99")


def test_type_and_shape_flow_through(edit):
    saved = edit(SIGNATURES, "set-type t:0 INT64", "set-type t:1 INT64", "set-shape t:0 3,1", "set-shape t:1 -1,2")
    a, b = np.array([[1], [2], [2**40]]), np.array([[10, 20]])
    assert_same(run(saved, [a, b]), [a + b])
    assert list(load(saved).get_input_details()[1]["shape_signature"]) == [-1, 2]
    assert operators(saved) == [("ADD", 4)]


def test_quantization(edit):
    saved = edit(
        SIGNATURES,
        "set-type t:0 INT8",
        "set-type t:1 INT8",
        "set-quantization t:0 1 0",
        "set-quantization t:1 2 1",
        "set-quantization t:2 0.5 -3",
    )
    a, b = np.random.default_rng(0).integers(-9, 9, (2, 10, 10), np.int8)
    assert_same(run(saved, [a, b]), [(a + 2 * (b - 1)) * 2 - 3])
    assert operators(saved) == [("ADD", 2)]


def test_bias_follows_a_new_input_scale(edit):
    name = "real/tflite-micro/hello_world_int8"
    scale, zero_point = load(edit.path(name)).get_input_details()[0]["quantization"]
    assert zero_point == -128
    saved = edit(name, f"set-quantization t:0 {scale * 2} -128", "rescale-bias op:0")
    for step in (0, 30, 100):
        [got], [wanted] = run(saved, [np.int8([[step - 128]])]), run(edit.path(name), [np.int8([[2 * step - 128]])])
        assert abs(int(got[0, 0]) - int(wanted[0, 0])) <= 2


def test_variable_flag(edit):
    saved = edit(SIGNATURES, "remove-input t:0", "set-variable t:0 true")
    assert_same(run(saved, [B]), [B])


def test_data_from_npy_unshares_the_buffer(edit):
    name = "real/quantizer/weight_sharing_fcs"
    weights = random_like(load(edit.path(name)).get_tensor(1), 0)
    saved = edit(name, f"set-data t:1 {edit.npy(weights.astype(np.float64))}")
    x = np.random.default_rng(1).uniform(-1, 1, (2, 8, weights.shape[1])).astype(np.float32)
    assert_same(call(saved, "sig1", x=x[:1]).values(), [x[:1] @ weights.T], 1e-5)
    assert_same(call(saved, "sig2", x=x).values(), call(edit.path(name), "sig2", x=x).values())
    assert "shape" in edit.refusal(name, f"set-data t:1 {edit.npy(weights[1:])}")


def test_single_values_stored_and_real(edit):
    before = load(edit.path(MNIST_INT8))
    scale = before.get_tensor_details()[1]["quantization_parameters"]["scales"][-1]
    expected = before.get_tensor(1)
    expected.flat[[3, 4, -1]] = 7, -8, 21
    saved = edit(
        MNIST_INT8, "set-values t:1 7,-8 --at 3", f"set-values t:1 {21.2 * scale} --at {expected.size - 1} --real"
    )
    assert_same([load(saved).get_tensor(1)], [expected])
    assert_same(
        run(saved, x := edit.inputs(MNIST_INT8)), run(edit(MNIST_INT8, f"set-data t:1 {edit.npy(expected)}"), x)
    )
    assert "outside INT8" in edit.refusal(MNIST_INT8, "set-values t:1 128 --at 0")


def test_insert_on_an_edge_and_at_an_output(edit):
    saved = edit(SIGNATURES, "insert-op RELU t:0", "add-tensor three FLOAT32 '' 3", "insert-op MUL t:2 --input three")
    assert operator_types(saved) == ["RELU", "ADD", "MUL"]
    assert_same(run(saved, [A, B]), [(np.maximum(A, 0) + B) * 3])
    assert set(call(saved, "add", a=A, b=B)) == {"output"}


def test_inserted_quantized_operator_gets_its_version_and_scale(edit):
    [probabilities] = run(edit.path(MNIST_INT8), x := edit.inputs(MNIST_INT8))
    saved = edit(MNIST_INT8, "insert-op TANH t:12")
    assert operators(saved)[-1] == ("TANH", 2)
    assert np.abs(run(saved, x)[0] - np.tanh((probabilities + 128.0) / 256) * 128).max() <= 1


def test_add_connect_and_reorder(edit):
    saved = edit(SIGNATURES, "add-op NEG --input t:1", "connect op:0 0 t:last")
    assert operator_types(saved) == ["NEG", "ADD"]
    assert_same(run(saved, [A, B]), [A - B])


def test_bypass_delete_and_replace(edit):
    value = trace(edit.path(MNIST), x := edit.inputs(MNIST))
    assert_same(call(edit(MNIST, "bypass op:5"), "serving_default", conv2d_input=x[0]).values(), [value(11)])
    saved = edit(MNIST, "add-output t:10", "remove-output t:12", "delete-op op:4 op:5")
    assert_same(run(saved, x), [value(10)])
    saved = edit(MNIST, "replace-op op:1 MAX_POOL_2D", "add-output t:8")
    assert_same(run(saved, x)[1:], [value(7).reshape(1, 14, 2, 14, 2, 8).max((2, 4))])


def test_paste_from_another_model(edit):
    value = trace(edit.path(MNIST), edit.inputs(MNIST))
    head = edit(MNIST, "extract --from t:10")
    saved = edit(SIGNATURES, "resize-input t:0 1,32 t:1 1,32", f"paste {head} --input t:2", "add-output t:last")
    assert_same(run(saved, [value(10) / 2] * 2)[1:], [value(12)], 1e-6)


def test_paste_brings_called_subgraphs(edit):
    x = edit.inputs(LOOP)
    saved = edit(LOOP, f"paste {edit.path(LOOP)} --input t:4", "add-output t:last")
    once = run(edit.path(LOOP), x)
    assert len(unpack(saved).subgraphs) == 5
    assert_same(run(saved, x)[2:], run(edit.path(LOOP), once[:1])[:1])


def test_a_loop_is_pointed_at_a_changed_copy(edit):
    result, rounds = run(edit.path(LOOP), x := edit.inputs(LOOP))
    saved = edit(
        LOOP,
        "duplicate-subgraph while_body twice",
        "replace-op op:last:1 ADD",
        "set-option op:0 body_subgraph_index twice",
        "delete-subgraph while_body",
    )
    step = unpack(edit.path(LOOP))
    step = np.frombuffer(step.buffers[step.subgraphs[2].tensors[4].buffer].data, result.dtype)[0]
    assert [graph.name for graph in unpack(saved).subgraphs] == [b"main", b"while_cond", b"twice"]
    np.testing.assert_allclose(run(saved, x)[0], x[0] + rounds * step, rtol=1e-6)
    assert "body of op:0:0" in edit.refusal(LOOP, "delete-subgraph 2")


def test_an_if_is_built_from_nothing(edit):
    branches = [
        line
        for name, op in (("yes", "ABS"), ("no", "NEG"))
        for line in (
            f"add-subgraph {name}",
            f"add-tensor {name}_x FLOAT32 10,10 --in {name}",
            f"add-input {name}_x",
            f"add-op {op} --input {name}_x",
            "add-output t:last:last",
        )
    ]
    saved = edit(
        SIGNATURES,
        *branches,
        "add-tensor flag BOOL 1",
        "add-input flag",
        "add-op IF --input flag --input t:2",
        "set-option op:last then_subgraph_index yes",
        "set-option op:last else_subgraph_index no",
        "add-output t:last",
    )
    assert_same(run(saved, [A, B, np.array([True])])[1:], [abs(A + B)])
    assert_same(run(saved, [A, B, np.array([False])])[1:], [-(A + B)])


@pytest.mark.parametrize("words", ["--from t:8 --to t:10", "--op op:2 --op op:3"])
def test_extract_drops_unused_weights(edit, words):
    value = trace(edit.path(MNIST_INT8), edit.inputs(MNIST_INT8))
    saved = edit(MNIST_INT8, f"extract {words}")
    assert_same(run(saved, [value(8)]), [value(10)])
    assert len(unpack(saved).subgraphs[0].tensors) == 6
    assert sum(buffer.data is not None for buffer in unpack(saved).buffers) == 3 + len(unpack(saved).metadata)


def test_extract_keeps_the_state_it_needs(edit):
    whole = load(edit(WAKE_WORD, "add-output t:35"))
    saved = edit(WAKE_WORD, "extract --to t:35")
    part = load(saved)
    for seed in range(3):
        x = [random_like(edit.inputs(WAKE_WORD)[0], seed)]
        assert_same(invoke(part, x), invoke(whole, x)[1:])
    assert operator_types(saved, 1) == ["VAR_HANDLE", "ASSIGN_VARIABLE"]


def test_extract_makes_another_subgraph_the_main_one(edit):
    saved = edit(SIGNATURES, "extract --to t:1:2")
    assert list(load(saved).get_signature_list()) == ["mul"]
    assert_same(run(saved, [A, B]), [A * B])


def test_float_io_and_its_reverse(edit):
    [quantized] = run(edit.path(MNIST_INT8), x := edit.inputs(MNIST_INT8))
    scale, zero_point = load(edit.path(MNIST_INT8)).get_input_details()[0]["quantization"]
    saved = edit(MNIST_INT8, "float-io")
    real = ((x[0].astype(int) - zero_point) * scale).astype(np.float32)
    assert_same(call(saved, "serving_default", conv2d_input=real).values(), [(quantized + np.float32(128)) / 256])
    stripped = edit(saved, "strip-io")
    assert operators(stripped) == operators(edit.path(MNIST_INT8))
    assert load(stripped).get_input_details()[0]["name"] == load(edit.path(MNIST_INT8)).get_input_details()[0]["name"]
    assert_same(run(stripped, x), [quantized])


def test_prune_spares_effects(edit):
    name = "real/litert/call_once_mul"
    saved = edit(name, "add-op ABS --input t:0", "add-subgraph idle", "prune")
    assert operator_types(saved) == operator_types(edit.path(name)) and len(unpack(saved).subgraphs) == 2
    pruned, original = load(saved), load(edit.path(name))
    for _ in range(2):
        assert_same(invoke(pruned, edit.inputs(name)), invoke(original, edit.inputs(name)))


@pytest.mark.parametrize("name", [FACES, "real/mediapipe-face/face_detection_full_range_sparse"])
def test_fold_constants(edit, name):
    saved = edit(name, "fold-constants")
    assert not {"DEQUANTIZE", "DENSIFY"} & set(operator_types(saved))
    assert_same(run(saved, x := edit.inputs(name)), run(edit.path(name), x))


def test_merge_buffers_and_strip_names(edit):
    lines = [f"add-tensor {name} FLOAT32 10,10 0.5" for name in "pq"] + [
        "insert-op MUL t:0 --input p",
        "insert-op SUB t:1 --input q",
    ]
    saved = edit(SIGNATURES, *lines, "merge-buffers", "strip-names")
    tensors = unpack(saved).subgraphs[0].tensors
    assert tensors[3].buffer == tensors[4].buffer
    assert [bool(tensor.name) for tensor in tensors] == [True] * 3 + [False] * 4
    assert_same(run(saved, [A, B]), [A / 2 + (B - 0.5)])


def test_new_errors_are_refused_unless_forced(edit):
    assert "dangling-tensor" in edit.refusal(MNIST, "delete-op op:1")
    with pytest.raises(RuntimeError, match="lacks data"):
        run(forced := edit(MNIST, "delete-op op:1", flags=["--force"]), edit.inputs(MNIST))
    edit(forced, "set-description 'errors that were there before do not count'")


@pytest.mark.parametrize(
    ("name", "line"),
    [
        (MNIST, "set-option op:0 stride_w 2"),
        (MNIST, "set-option op:0 stride_w 0"),
        (MNIST, "set-type t:0 INT32"),
        (MNIST, "set-variable t:5 true"),
        (MNIST, "connect op:3 1 t:1"),
        (MNIST, "connect op:0 1 none"),
        (MNIST, "insert-op LOGICAL_NOT t:12"),
        (MNIST_INT8, "insert-op SIN t:12"),
        (MNIST_INT8, "set-quantization t:12 0.5 0"),
        (MNIST_INT8, "set-quantization t:5 1,2,3 0 0"),
        (MNIST_INT8, "clear-quantization t:7"),
        (LOOP, "set-option op:0 cond_subgraph_index 2"),
        (LOOP, "remove-output t:2:5"),
    ],
)
def test_what_litert_rejects_is_refused(edit, name, line):
    with pytest.raises((RuntimeError, ValueError)):
        run(edit(name, line, flags=["--force"]), edit.inputs(name))
    assert "error" in edit.refusal(name, line)
