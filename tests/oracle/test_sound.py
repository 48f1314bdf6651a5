"""Front ends and streams, against TFLite Micro and the library that microWakeWord uses."""

import json
import wave

import numpy as np
import pytest
from pymicro_features import MicroFrontend
from runtimes import arrays, micro_stream

SIGNAL_OPERATORS = [
    b"SignalEnergy",
    b"SignalFftAutoScale",
    b"SignalFilterBank",
    b"SignalFilterBankLog",
    b"SignalFilterBankSpectralSubtraction",
    b"SignalFilterBankSquareRoot",
    b"SignalPCAN",
    b"SignalRfft",
    b"SignalWindow",
]


@pytest.fixture
def sound(shared, tmp_path):
    """Speech, silence, noise that swells until it clips, and a sweep."""
    with wave.open(str(shared / "corpus/real/tflite-micro/yes_1000ms.wav")) as file:
        speech = np.frombuffer(file.readframes(16000), "<i2")
    noise = np.random.default_rng(17).normal(size=32000) * np.geomspace(1, 60000, 32000)
    sweep = 30000 * np.sin(np.linspace(0, 150, 16000) ** 2)
    samples = np.concatenate([speech, np.zeros(4000), noise, sweep, speech]).clip(-32768, 32767).astype("<i2")
    with wave.open(str(tmp_path / "sound.wav"), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return tmp_path / "sound.wav", samples


def test_the_signal_operators_give_the_features_of_micro(flatlens, shared, sound, tmp_path):
    model = shared / "corpus/real/tflite-micro/audio_preprocessor_int8.tflite"
    assert all(name in model.read_bytes() for name in SIGNAL_OPERATORS)
    path, samples = sound
    frames = [[samples[None, at : at + 480]] for at in range(0, len(samples) - 479, 320)]
    flatlens("run", model, "-i", path, "--stream", "--sample-rate=16000", "--hop=320", "-o", tmp_path / "out.npz")
    assert np.array_equal(arrays(tmp_path / "out.npz")[0], np.array(micro_stream(model.read_bytes(), frames))[:, 0])


@pytest.mark.parametrize(("name", "word"), [("yes", 2), ("silence", 0)])
def test_micro_speech_hears_the_word(flatlens, shared, name, word):
    folder = shared / "corpus/real/tflite-micro"
    front_end = "--front-end", folder / "audio_preprocessor_int8.tflite"
    done = flatlens(
        "run", folder / "micro_speech_quantized.tflite", "-i", folder / f"{name}_1000ms.wav", *front_end, "--json"
    )
    assert np.argmax(json.loads(done.stdout)["outputs"][0]["values"]) == word


def micro_features(samples):
    front_end, data, rows = MicroFrontend(), samples.tobytes(), []
    for at in range(0, len(data) - 319, 320):
        if features := front_end.process_samples(data[at : at + 320]).features:
            rows.append(features)
    return np.array(rows, "f4")


def test_the_micro_front_end_is_exact(flatlens, shared, sound, tmp_path):
    source = shared / "corpus/real/tflite-micro/hello_world_float.tflite"
    flatlens("edit", source, "-e", "resize-input t:0 40,1", "-o", tmp_path / "rows.tflite")
    flags = "--front-end=microfrontend", "--stream", "--fetch=t:0", "-o", tmp_path / "out.npz"
    flatlens("run", tmp_path / "rows.tflite", "-i", sound[0], *flags)
    assert np.array_equal(arrays(tmp_path / "out.npz")[0][..., 0], micro_features(sound[1]))


@pytest.mark.parametrize("name", ["vad", "okay_nabu_v2"])
def test_a_stream_keeps_the_state_as_micro_does(flatlens, shared, sound, tmp_path, name):
    model = shared / f"corpus/real/wake-word/{name}.tflite"
    rows = (micro_features(sound[1]) * 9 - 128).clip(-128, 127).astype("i1")
    np.save(tmp_path / "rows.npy", rows)
    flatlens("run", model, "-i", tmp_path / "rows.npy", "--stream", "--target=micro-host", "-o", tmp_path / "out.npz")
    expected = micro_stream(model.read_bytes(), [[rows[None, at : at + 3]] for at in range(0, len(rows) - 2, 3)])
    assert np.array_equal(arrays(tmp_path / "out.npz")[0], np.array(expected)[:, 0])
