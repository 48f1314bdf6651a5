import importlib
import zipfile

import numpy as np
import pytest
from editing import DETECTOR, MNIST, assert_same, run, unpack

CLASSIFIER = "real/coral/mobilenet_v1_0.25_128_quant"


@pytest.fixture
def described(shared, monkeypatch):
    """Reads TFLITE_METADATA with the acceptance suite's reader."""
    monkeypatch.syspath_prepend(shared / "accept")
    flatmodel = importlib.import_module("flatmodel")

    def read(path):
        data = entry(path, "TFLITE_METADATA")
        assert data[4:8] == b"M001"
        reader = flatmodel._Reader(data, flatmodel.Schema("tflite_metadata"))
        return reader.table("ModelMetadata", reader.follow(0))

    return read


def entry(path, name):
    model = unpack(path)
    return next(bytes(model.buffers[item.buffer].data) for item in model.metadata if item.name == name.encode())


def with_entry(edit, model, name, content):
    (path := edit.new_file(".bin")).write_bytes(content)
    return edit(model, f"set-metadata {name} {path}")


def output_infos(info):
    return info["subgraph_metadata"][0]["output_tensor_metadata"]


def test_descriptions_move_with_the_outputs(edit, described):
    before = output_infos(described(edit.path(DETECTOR)))
    outputs = unpack(edit.path(DETECTOR)).subgraphs[0].outputs
    saved = edit(DETECTOR, f"move-output t:{outputs[2]} 0", f"remove-output t:{outputs[3]}")
    assert output_infos(described(saved)) == [before[2], before[0], before[1]]
    boxes, classes, scores, _ = run(edit.path(DETECTOR), x := edit.inputs(DETECTOR))
    assert_same(run(saved, x), [scores, boxes, classes])


def test_labels_stay_with_an_output_made_float_but_not_with_a_cut(edit, described):
    before = output_infos(described(edit.path(CLASSIFIER)))
    saved = edit(CLASSIFIER, "float-io")
    assert output_infos(described(saved)) == before
    assert zipfile.ZipFile(saved).namelist() == zipfile.ZipFile(edit.path(CLASSIFIER)).namelist()
    [inner] = output_infos(described(edit(CLASSIFIER, "extract --op op:0")))
    assert not inner.get("associated_files")


def test_metadata_normalization_and_files_are_made_from_nothing(edit, described):
    (labels := edit.new_file(".txt")).write_text("".join(f"digit {i}\n" for i in range(10)))
    saved = edit(
        MNIST,
        "set-model-info author 'A. Model'",
        "set-tensor-info t:0 description grey",
        "set-normalization t:0 127.5 64",
        f"pack-file labels.txt {labels} --labels-of t:12",
        f"pack-file notes.txt {labels}",
        "remove-file notes.txt",
    )
    info = described(saved)
    [image] = info["subgraph_metadata"][0]["input_tensor_metadata"]
    assert (info["author"], image["description"]) == (b"A. Model", b"grey")
    options = image["process_units"][0]["options"]
    assert (options["mean"], options["std"]) == ([(127.5).hex()], [(64.0).hex()])
    assert output_infos(info)[0]["associated_files"][0]["name"] == b"labels.txt"
    assert [(name, zipfile.ZipFile(saved).read(name)) for name in zipfile.ZipFile(saved).namelist()] == [
        ("labels.txt", labels.read_bytes())
    ]
    assert_same(run(saved, x := edit.inputs(MNIST)), run(edit.path(MNIST), x))
    assert not output_infos(described(edit(saved, "remove-file labels.txt")))[0].get("associated_files")


def test_control_dependencies_are_renumbered(edit):
    """Pairs in zigzag form: 0 before 2 and 2 before 4 become 1 before 4, once 2 is gone and an operator comes first."""
    model = with_entry(edit, MNIST, "model_control_dependencies", bytes([1, 1, 2, 0, 4, 4, 8]))
    saved = edit(model, "insert-op RELU t:0", "bypass op:2")
    assert entry(saved, "model_control_dependencies") == bytes([1, 1, 1, 2, 8])
    assert_same(run(saved, x := [abs(edit.inputs(MNIST)[0])]), run(edit.path(MNIST), x))


def test_an_offline_memory_plan_is_kept_until_it_is_outdated(edit):
    plan = np.int32([1, 1, 13, *range(0, 1300, 100)])
    model = with_entry(edit, MNIST, "OfflineMemoryAllocation", plan.tobytes())
    assert entry(edit(model, "rename-tensor t:0 x"), "OfflineMemoryAllocation") == plan.tobytes()
    assert entry(edit(model, "bypass op:5"), "OfflineMemoryAllocation") == np.int32([1, 1, 12] + [-1] * 12).tobytes()
    assert "plan is cleared" in edit.messages


def test_origins_are_renumbered_and_unknown_entries_flagged(edit):
    model = with_entry(edit, MNIST, "ONE_op_table", np.uint32([2, 2, 1, 70, 3, 2, 80, 90]).tobytes())
    saved = edit(with_entry(edit, model, "mine", b"abc"), "bypass op:2")
    assert entry(saved, "ONE_op_table") == np.uint32([1, 2, 2, 80, 90]).tobytes()
    assert "mine" in edit.messages and entry(saved, "mine") == b"abc"
    assert b"mine" not in [item.name for item in unpack(edit(saved, "remove-metadata mine")).metadata]
