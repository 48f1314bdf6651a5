"""The same calls on flatlens.Interpreter and on LiteRT's."""

import os
import signal
import threading
import time

import flatlens
import numpy as np
import pytest
from ai_edge_litert import interpreter as litert

DIGITS, SUMS = flatlens.SAMPLES / "digits_int8.tflite", flatlens.SAMPLES / "running_sum_rnn.tflite"


def both(path, target="litert-host", **keywords):
    pair = (
        flatlens.Interpreter(model_path=path, target=target, **keywords),
        litert.Interpreter(model_path=str(path), **keywords),
    )
    for each in pair:
        each.allocate_tensors()
    return pair


def with_reference_kernels(path):
    kernels = litert.OpResolverType.BUILTIN_REF
    return both(path, "reference", experimental_op_resolver_type=kernels, experimental_preserve_all_tensors=True)


def assert_alike(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, 0, 1e-4 * max(1, np.abs(expected).max(initial=0)))
    else:
        np.testing.assert_array_equal(actual, expected)


def test_details_and_values_equal_those_of_litert(real_model):
    try:
        litert.Interpreter(model_path=str(real_model)).allocate_tensors()
    except (RuntimeError, ValueError):
        with pytest.raises(flatlens.Error):
            flatlens.Interpreter(real_model, target="litert-host")
        return
    ours, theirs = both(real_model)
    given = np.load(real_model.with_suffix(".in.npz"))
    np.testing.assert_equal(ours.get_input_details(), theirs.get_input_details())
    assert ours.get_signature_list() == theirs.get_signature_list()
    for each in ours, theirs:
        for port, key in zip(each.get_input_details(), given, strict=True):
            each.resize_tensor_input(port["index"], given[key].shape)
        each.allocate_tensors()
        for port, key in zip(each.get_input_details(), given, strict=True):
            each.set_tensor(port["index"], given[key])
        each.invoke()
    np.testing.assert_equal(ours.get_output_details(), theirs.get_output_details())
    for port in theirs.get_output_details():
        assert_alike(ours.get_tensor(port["index"]), theirs.get_tensor(port["index"]))


def test_every_intermediate_value_can_be_read_afterwards():
    ours, theirs = with_reference_kernels(flatlens.SAMPLES / "digits_float.tflite")
    for each in ours, theirs:
        each.tensor(0)()[...] = np.random.default_rng(1).random((1, 28, 28, 1))
        each.invoke()
    details = ours.get_tensor_details()
    np.testing.assert_equal(details, theirs.get_tensor_details()[: len(details)])
    for tensor in details:
        assert_alike(ours.get_tensor(tensor["index"]), theirs.get_tensor(tensor["index"]))


def test_steps_pause_after_each_operator():
    ours, theirs = with_reference_kernels(flatlens.SAMPLES / "digits_float.tflite")
    theirs.set_tensor(0, np.zeros((1, 28, 28, 1), "f4"))
    theirs.invoke()
    seen = []
    for op in ours.steps():
        index = int(op.outputs[0].reference.split(":")[2])
        assert_alike(ours.get_tensor(index), theirs.get_tensor(index))
        if not seen:
            with pytest.raises(flatlens.Error, match="no value yet"):
                ours.get_tensor(ours.get_output_details()[0]["index"])
        seen.append(op.type)
    assert seen == [op["op_name"] for op in theirs._get_ops_details()]


def test_a_signature_runner_keeps_the_state_until_a_reset():
    ours, theirs = both(SUMS)
    (name,), signal_ = ours.get_signature_list()["serving_default"]["inputs"], np.arange(8, dtype="f4")
    expected = [theirs.get_signature_runner()(**{name: signal_}) for _ in range(2)]
    for wanted in expected:
        for key, value in ours.get_signature_runner()(**{name: signal_}).items():
            assert_alike(value, wanted[key])
    ours.reset_all_variables()
    np.testing.assert_equal(ours.get_signature_runner()(**{name: signal_}), expected[0])


@pytest.mark.parametrize("value", [np.zeros((1, 28, 28, 1), "f4"), np.zeros((28, 28), "i1")])
def test_a_wrong_input_raises_what_litert_raises(value):
    for each in both(DIGITS):
        with pytest.raises(ValueError):
            each.set_tensor(0, value)


def test_other_threads_run_meanwhile_and_ctrl_c_stops_it():
    model = flatlens.Model.open(SUMS)
    condition = next(subgraph for subgraph in model.subgraphs if subgraph.operators[-1].type == "LESS")
    limit = condition.operators[-1].inputs[1]
    body = next(
        op
        for subgraph in model.subgraphs
        for op in subgraph.operators
        if op.type == "ADD" and op.outputs[0].type == "INT32"
    )
    machine = flatlens.Interpreter(
        model=model.edited(f"set-values {body.inputs[1].reference} 0", f"set-values {limit.reference} 8")
    )
    machine.allocate_tensors()
    # A shell starts a background job with Ctrl+C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        machine.invoke()
    assert time.monotonic() - start < 5
