"""`eval` and the readings of outputs, against the real runtimes and the definitions."""

import json
import subprocess
import sys

import numpy as np
import pytest
from runtimes import litert_outputs, micro_stream


@pytest.fixture
def keywords(shared):
    folder = shared / "corpus/accuracy/keywords"
    return shared / "corpus/real/mlperf-tiny/kws_ref_model.tflite", folder / "samples.npy", folder / "labels.npy"


def test_keywords_have_the_counts_of_micro(flatlens, keywords):
    model, samples, labels = keywords
    truth = np.load(labels)
    scores = np.array(micro_stream(model.read_bytes(), [[sample[None]] for sample in np.load(samples)]))[:, 0, 0]
    report = json.loads(
        flatlens("eval", model, "-i", samples, "--truth", labels, "--target=micro-host", "--json").stdout
    )
    (ours,) = report["models"]
    assert (report["samples"], ours["correct"]) == (1000, (scores.argmax(1) == truth).sum())
    ranks = np.argsort(-scores.astype(int), 1, kind="stable")
    assert ours["top5"] == (ranks[:, :5] == truth[:, None]).any(1).mean()
    cells, counts = np.unique(np.stack([truth, scores.argmax(1)], 1), axis=0, return_counts=True)
    assert [list(each.values()) for each in ours["confusion"]] == np.column_stack([cells, counts]).tolist()


def test_pictures_have_the_counts_of_litert(flatlens, shared):
    folder = shared / "corpus/accuracy"
    models = folder / "mobilenet_v2.tflite", folder / "mobilenet_v3_small.tflite"
    lines = subprocess.check_output(
        [sys.executable, shared / "accept/accuracy.py", "score", folder / "pictures", *models]
    )
    done = flatlens("eval", *models, "-i", folder / "pictures/test", "--std=255", "--target=litert-host", "--json")
    for ours, theirs in zip(json.loads(done.stdout)["models"], map(json.loads, lines.splitlines()), strict=True):
        assert (ours["top1"], ours["agreement"]) == (theirs["top1"], theirs["agreement"])
        assert (ours["sqnr_db"] and round(ours["sqnr_db"], 1)) == theirs["sqnr_db"]


def test_a_long_table_gives_what_the_array_does(flatlens, keywords, tmp_path):
    model, samples, labels = keywords
    table = np.tile(np.column_stack([np.load(labels), np.load(samples).reshape(1000, -1)]), (3, 1))
    heading = ",".join(["label", *(f"x{i}" for i in range(490))])
    np.savetxt(tmp_path / "rows.csv", table, "%d", ",", header=heading, comments="")
    from_table = json.loads(flatlens("eval", model, "-i", tmp_path / "rows.csv", "--stored", "--json").stdout)
    from_array = json.loads(flatlens("eval", model, "-i", samples, "--truth", labels, "--json").stdout)
    assert from_table["samples"] == 3000
    assert from_table["models"][0]["correct"] == 3 * from_array["models"][0]["correct"]


def test_regression_errors(flatlens, shared, tmp_path):
    model = shared / "corpus/real/tflite-micro/hello_world_float.tflite"
    x = np.linspace(0, 6, 30, dtype="f4")[:, None]
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", np.sin(x))
    errors = np.array([litert_outputs(model.read_bytes(), [row[None]])[0][0] for row in x]) - np.sin(x)
    done = flatlens("eval", model, "-i", tmp_path / "x.npy", "--truth", tmp_path / "y.npy", "--json")
    expected = (
        np.abs(errors).mean(),
        np.sqrt((errors**2).mean()),
        np.abs(errors).max(),
        1 - (errors**2).mean() / np.sin(x).var(),
    )
    assert list(json.loads(done.stdout)["models"][0]["regression"].values()) == pytest.approx(expected, 1e-3)


def test_the_boxes_are_those_of_litert(flatlens, shared, tmp_path):
    model, picture = (
        shared / "corpus/real/tflite-support/coco_ssd_mobilenet_v1_quant.tflite",
        shared / "corpus/real/coral/grace_hopper.bmp",
    )
    flatlens("run", model, "-i", picture, "--fetch=t:175", "-o", tmp_path / "in.npz")
    boxes, classes, scores, _ = (
        value[0] for value in litert_outputs(model.read_bytes(), list(np.load(tmp_path / "in.npz").values()))
    )
    done = flatlens("run", model, "-i", picture, "--target=litert-host", "--json", "--draw", tmp_path / "boxes.png")
    found = json.loads(done.stdout)["detections"]
    assert [each["index"] for each in found] == classes[scores >= 0.4].tolist()
    assert np.allclose(
        [[each[side] for side in ("top", "left", "bottom", "right")] for each in found], boxes[scores >= 0.4], atol=1e-5
    )
    assert {"person", "tie"} <= {each["label"] for each in found}


def test_the_test_for_a_board_passes_on_micro_and_fails_on_a_wrong_bit(flatlens, keywords, tmp_path):
    model, samples, _ = keywords
    flatlens("export", model, "--format=test", "-i", samples, "-o", tmp_path)
    first = np.load(samples)[:16, None]
    np.array(micro_stream(model.read_bytes(), [[sample] for sample in first])).tofile(tmp_path / "outputs.bin")
    (tmp_path / "main.c").write_text("""#include "kws_ref_model.test.c"
static char input[490], output[12], flip;
static int invoke(void) { int failed = fread(output, 1, 12, stdin) != 12; output[3] ^= flip; flip = 0; return failed; }
int main(int count, char** words) {
  void* inputs[] = {input};
  const void* outputs[] = {output};
  flip = count > 1 && words[1][0];
  return kws_ref_model_test(inputs, outputs, invoke);
}
""")
    subprocess.run(["cc", "-std=c99", "-Wall", "-Wextra", "-Werror", "main.c", "-o", "board"], cwd=tmp_path, check=True)
    for words, failures in ([], 0), (["flip"], 1):
        done = subprocess.run(
            [tmp_path / "board", *words], input=(tmp_path / "outputs.bin").read_bytes(), capture_output=True
        )
        assert done.returncode == failures
        (tmp_path / "log.txt").write_bytes(done.stdout)
        matched = flatlens(
            "debug",
            model,
            "-i",
            samples,
            "--stream",
            "--target=micro",
            "--json",
            "-e",
            f"match {tmp_path}/log.txt",
            status=failures,
        )
        assert json.loads(matched.stdout)["compared"] == 16


def test_match_names_the_target_that_explains_a_log(flatlens, keywords, tmp_path):
    model, samples, _ = keywords
    some = np.load(samples)[:12, None]
    lines = []
    for sample in some:
        for name, value in ("input", sample), ("output", litert_outputs(model.read_bytes(), [sample])[0]):
            lines += [f"I (312) main: {name}: {' '.join(map(str, value.ravel()))}", "I (313) main: free heap: 10240"]
    (tmp_path / "log.txt").write_text("\r\n".join(lines))
    np.save(tmp_path / "first.npy", some[0])
    done = flatlens("debug", model, "-i", tmp_path / "first.npy", "--json", "-e", f"match {tmp_path}/log.txt", status=1)
    assert "litert-host" in json.loads(done.stdout)["explained_by"]
    assert "micro" not in json.loads(done.stdout)["explained_by"]
