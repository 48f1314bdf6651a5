"""Running and debugging real models, against LiteRT and against files that other libraries wrote."""

import json
import wave

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from PIL import Image


def reference(model):
    interpreter = Interpreter(
        str(model),
        experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        experimental_preserve_all_tensors=True,
    )
    interpreter.allocate_tensors()
    return interpreter


def answers(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize(
    ("picture", "label"),
    [("grace_hopper.bmp", "military uniform"), ("cat_720p.jpg", "Egyptian cat"), ("hot_dog.jpg", "hotdog")],
)
def test_pictures_are_classified(flatlens, shared, picture, label):
    coral = shared / "corpus/real/coral"
    model = shared / "corpus/real/tflite-support/mobilenet_v2_1.0_224_quant.tflite"
    done = flatlens("run", model, "-i", coral / picture, "--labels", coral / "imagenet_labels.txt", "--json")
    assert label in json.loads(done.stdout)["outputs"][0]["top"][0]["label"]


def test_metadata_gives_normalisation_and_labels(flatlens, shared):
    model = shared / "corpus/real/tflite-support/mobilenet_v1_0.25_224_float.tflite"
    done = flatlens("run", model, "-i", shared / "corpus/real/coral/grace_hopper.bmp", "--json")
    assert "(pixel - 127.5) / 127.5 from the model's metadata" in done.stderr
    assert "military uniform" in [entry["label"] for entry in json.loads(done.stdout)["outputs"][0]["top"]]


def test_an_nchw_input_gets_planes(flatlens, shared, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (224, 224, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "noise.png")
    model = shared / "corpus/real/tflite-micro/mobilenet_v2_quantized_1x3x224x224.tflite"
    picture = f"t:{reference(model).get_input_details()[0]['index']}"
    flatlens("run", model, "-i", tmp_path / "noise.png", "--fetch", picture, "-o", tmp_path / "seen.npz")
    (seen,) = np.load(tmp_path / "seen.npz").values()
    np.testing.assert_array_equal(seen[0], pixels.transpose(2, 0, 1).astype(int) - 128)


def test_a_tone_is_heard_at_any_sample_rate(flatlens, shared, tmp_path):
    for rate in (16000, 44100):
        with wave.open(str(tmp_path / "tone.wav"), "wb") as sound:
            sound.setparams((1, 2, rate, 0, "NONE", ""))
            sound.writeframes((16000 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)).astype("<i2").tobytes())
        done = flatlens(
            "run", shared / "corpus/real/tflite-support/yamnet.tflite", "-i", tmp_path / "tone.wav", "--json"
        )
        assert "Sine wave" in [entry["label"] for entry in json.loads(done.stdout)["outputs"][0]["top"]]


def test_a_sound_is_not_taken_for_features(flatlens, shared):
    micro = shared / "corpus/real/tflite-micro"
    for rate in ([], ["--sample-rate", 16000]):
        done = flatlens("run", micro / "micro_speech_quantized.tflite", "-i", micro / "yes_1000ms.wav", *rate, status=2)
        assert "takes features" in done.stderr


def test_arrays_in_any_layout_give_one_result(flatlens, shared, tmp_path):
    model = shared / "corpus/real/mlperf-tiny/pretrainedResnet.tflite"
    plain = np.load(model.with_suffix(".in.npz"))["input_0"]
    np.save(tmp_path / "plain.npy", plain)
    np.save(tmp_path / "fortran.npy", np.asfortranarray(plain.astype(">f8")))
    np.savez_compressed(tmp_path / "unnamed.npz", plain)
    np.savetxt(tmp_path / "table.csv", plain.reshape(32, -1), delimiter=",", header="pixels")
    plain.tofile(tmp_path / "raw.bin")
    results = {flatlens("run", model, "-i", file).stdout for file in tmp_path.iterdir()}
    assert len(results) == 1


@pytest.mark.parametrize(
    "name",
    ["mlperf-tiny/vww_96_int8", "mlperf-tiny/pretrainedResnet", "coral/mobilenet_v1_0.25_128_quant"],
)
def test_intermediate_tensors_equal_litert(flatlens, shared, tmp_path, name):
    model = shared / f"corpus/real/{name}.tflite"
    inputs = model.with_suffix(".in.npz")
    flatlens("run", model, "-i", inputs, "--dump", tmp_path / "ours.npz")
    ours = dict(np.load(tmp_path / "ours.npz"))
    litert = reference(model)
    litert.set_tensor(litert.get_input_details()[0]["index"], np.load(inputs)["input_0"])
    litert.invoke()
    theirs = {key: litert.get_tensor(int(key)) for key in ours}
    assert len(theirs) > 15
    for key, expected in theirs.items():
        tolerance = 1e-4 * np.abs(expected).max() if expected.dtype.kind == "f" else 0
        np.testing.assert_allclose(ours[key], expected, rtol=0, atol=tolerance, err_msg=f"tensor {key}")

    # As a device would leave them: raw bytes, with one layer and the output off.
    device = tmp_path / "device"
    device.mkdir()
    wrong = litert._get_ops_details()[5]["outputs"][0]
    for key, value in theirs.items():
        spoiled = int(key) in (wrong, litert.get_output_details()[0]["index"])
        (np.where(value > 1, value - 1, value + 1) if spoiled else value).tofile(device / f"tensor_{key}.bin")
    (match,) = answers(flatlens("debug", model, "-i", inputs, "--json", "-e", f"match {device}", status=1))
    assert (match["frames"], match["differing"]) == ([{"subgraph": 0, "operator": 5}], 2)


def test_a_planted_nan_is_found_and_a_padding_value_is_not(flatlens, shared, tmp_path):
    model = shared / "corpus/real/mlperf-tiny/pretrainedResnet.tflite"
    litert = reference(model)
    weights = litert.get_tensor(litert._get_ops_details()[4]["inputs"][1]).tobytes()
    planted = np.float32("nan").tobytes() + weights[4:]
    (tmp_path / "nan.tflite").write_bytes(model.read_bytes().replace(weights, planted))
    commands = ["--random", 0, "--json", "-e", "break nan", "-e", "continue"]
    assert answers(flatlens("debug", tmp_path / "nan.tflite", *commands))[1]["frames"][0]["operator"] == 4
    padded = shared / "corpus/real/quantizer/padv2_inf_max_pool_2d.tflite"
    assert answers(flatlens("debug", padded, *commands))[1]["status"] == "finished"


def test_an_npu_program_stops_the_run_with_its_name(flatlens, shared):
    done = flatlens("run", shared / "corpus/real/tflite-micro/person_detect_vela.tflite", "--random", 0, status=2)
    assert "op:0:0 (CUSTOM:ethos-u): cannot be run: it is a program compiled for an Ethos-U NPU" in done.stderr


def test_litert_runs_a_saved_model_as_before(flatlens, shared, tmp_path):
    model = shared / "corpus/real/mlperf-tiny/vww_96_int8.tflite"
    flatlens("edit", model, "-e", "rename-tensor t:0 pixels", "-o", tmp_path / "saved.tflite")
    litert = reference(tmp_path / "saved.tflite")
    assert litert.get_input_details()[0]["name"] == "pixels"
    litert.set_tensor(0, np.load(model.with_suffix(".in.npz"))["input_0"])
    litert.invoke()
    expected = np.load(model.with_suffix(".out.npz"))["output_0"]
    np.testing.assert_array_equal(litert.get_tensor(litert.get_output_details()[0]["index"]), expected)
