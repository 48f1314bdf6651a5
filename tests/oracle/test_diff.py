import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from random_edits import Editor, found_changes, load, save

EDITED_MODELS = [
    "large/dense",
    "large/llm_2k",
    "large/nas",
    "large/unet",
    "large/unrolled_5k",
    "large/wide_2k",
    "real/coral/deeplabv3_mnv2_dm05_pascal_quant",
    "real/coral/movenet_single_pose_lightning_ptq",
    "real/litert/recommendation_rnn_i10o100",
    "real/litert/torchaudio_conformer",
    "real/mediapipe-face/face_detection_front",
    "real/mlperf-tiny/pretrainedResnet",
    "real/mlperf-tiny/vww_96_int8",
    "real/quantizer/toy_model_with_kv_cache_multi_signature",
    "real/tflite-support/yamnet",
    "real/wake-word/okay_nabu_v2",
]
SEEDS = int(os.environ.get("FLATLENS_DIFF_SEEDS", "3"))


@pytest.fixture
def tiny(shared):
    return shared / "corpus/real/mlperf-tiny"


def report(flatlens, *arguments, status=1):
    return json.loads(flatlens("diff", *arguments, "--json", status=status).stdout)


@pytest.mark.parametrize(
    ("name", "seed"), [(name, seed) for name in EDITED_MODELS for seed in range(SEEDS)] + [("large/llm_20k", 0)]
)
def test_finds_random_edits_and_nothing_else(flatlens, shared, tmp_path, name, seed):
    model = load(shared / "corpus" / f"{name}.tflite")
    original = save(model, tmp_path / "a.tflite")
    editor = Editor(model, seed)
    editor.edit(3 + 4 * (seed % 3))
    expected = editor.disguise()
    assert expected
    assert found_changes(report(flatlens, original, save(model, tmp_path / "b.tflite"))) == expected


def test_every_model_equals_itself(flatlens, shared):
    corpus = shared / "corpus"
    for path in [*corpus.glob("real/*/*"), *corpus.glob("large/*")]:
        if path.suffix in (".tflite", ".circle", ".pb", ".pbtxt"):
            assert report(flatlens, path, path, status=0)["changes"] == [], path


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("pretrainedResnet", "pretrainedResnet_quant"),
        ("vww_96_float", "vww_96_int8"),
        ("ad01_fp32", "model_ToyCar_quant"),
    ],
)
def test_quantized_twin_matches_operator_for_operator(flatlens, tiny, a, b):
    result = report(flatlens, tiny / f"{a}.tflite", tiny / f"{b}.tflite")
    assert result["matched_operators"] == result["a"]["operators"]
    assert result["a"]["macs"] == result["b"]["macs"] > 0


def damaged_resnet(tiny, layer, path):
    model = load(tiny / "pretrainedResnet_quant.tflite")
    graph = model.subgraphs[0]
    buffer = model.buffers[graph.tensors[graph.operators[layer].inputs[1]].buffer]
    buffer.data = np.array(buffer.data)
    buffer.data[::3] = 0
    return save(model, path)


@pytest.mark.parametrize("layer", [0, 1, 2, 4, 5, 6, 8, 9, 10, 14])
@pytest.mark.parametrize("reference", ["pretrainedResnet", "pretrainedResnet_quant"])
def test_damaged_layer_ranks_first(flatlens, tiny, tmp_path, reference, layer):
    damaged = damaged_resnet(tiny, layer, tmp_path / "damaged.tflite")
    assert report(flatlens, tiny / f"{reference}.tflite", damaged, "--run")["worst"] == f"op:0:{layer}"


def real_tensors(path, picture):
    interpreter = Interpreter(
        str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF, experimental_preserve_all_tensors=True
    )
    interpreter.allocate_tensors()
    port = interpreter.get_input_details()[0]
    scale, zero = port["quantization"]
    interpreter.set_tensor(
        port["index"], (np.round(picture / scale) + zero if scale else picture).astype(port["dtype"])
    )
    interpreter.invoke()
    details = {tensor["index"]: tensor for tensor in interpreter.get_tensor_details()}

    def real(reference):
        index = int(reference.split(":")[2])
        scale, zero = details[index]["quantization"]
        return (interpreter.get_tensor(index).astype(np.float64).ravel() - zero) * (scale or 1)

    return real


def test_accumulated_errors_agree_with_litert(flatlens, tiny, tmp_path):
    picture = np.random.default_rng(0).uniform(0, 254, (1, 32, 32, 3)).astype(np.float32)
    np.save(tmp_path / "x.npy", picture)
    paths = tiny / "pretrainedResnet.tflite", tiny / "pretrainedResnet_quant.tflite"
    real_a, real_b = (real_tensors(path, picture) for path in paths)
    tensors = report(flatlens, *paths, "--input", tmp_path / "x.npy")["tensors"]
    assert len(tensors) == 17
    # The last two follow FULLY_CONNECTED, which this LiteRT rounds once where TensorFlow Lite 2.19 rounds twice.
    for tensor in tensors[:-2]:
        a, b = real_a(tensor["a"]), real_b(tensor["b"])
        assert tensor["sqnr_db"] == pytest.approx(10 * np.log10(a @ a / ((a - b) @ (a - b))), abs=0.01)
        assert tensor["cosine"] == pytest.approx(a @ b / np.sqrt((a @ a) * (b @ b)), abs=1e-5)
        assert tensor["max_abs_error"] == pytest.approx(np.abs(a - b).max(), rel=1e-3)


def test_documented_git_recipe(binary, tiny, tmp_path):
    manual = (binary.parents[1] / "docs/guide/comparing.md").read_text()
    recipe = re.search(r"```sh\n(git config.*?)```", manual, re.DOTALL).group(1)
    environment = os.environ | {"PATH": f"{binary.parent}:{os.environ['PATH']}", "GIT_CONFIG_GLOBAL": os.devnull}

    def shell(script):
        done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    shutil.copyfile(tiny / "pretrainedResnet_quant.tflite", tmp_path / "my model.tflite")
    shell(f"git init -q\n{recipe}\ngit add .\ngit -c user.name=test -c user.email=test@localhost commit -qm first")
    damaged_resnet(tiny, 4, tmp_path / "my model.tflite")
    assert "1 weights" in shell("git diff")
    assert "1 weights" in shell("git difftool -y -t flatlens-text")
    assert "my model.tflite: added" in shell("git log -p --ext-diff")
