"""Makes the sample models in resources/samples. Needs `pip install tensorflow-cpu==2.19.1 pillow`.

The classifier learns from digits that this script draws, so the samples contain nothing from anyone else.
"""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
import numpy.typing as npt
import tensorflow as tf
from PIL import Image, ImageDraw
from tensorflow.lite.python import schema_py_generated as schema

SAMPLES = Path(__file__).resolve().parent / "samples"
SIZE = 28
LABELS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
# One pen stroke for each digit, as x, y pairs on a grid of 0 to 8 with y growing downward.
STROKES = [
    [4, 0, 2, 1, 1, 4, 2, 7, 4, 8, 6, 7, 7, 4, 6, 1, 4, 0],
    [2, 2, 4, 0, 4, 8],
    [1, 2, 3, 0, 5, 0, 7, 2, 5, 5, 1, 8, 7, 8],
    [1, 1, 4, 0, 6, 1, 6, 3, 3, 4, 7, 5, 6, 7, 4, 8, 1, 7],
    [5, 8, 5, 0, 1, 5, 7, 5],
    [7, 0, 2, 0, 2, 3, 5, 3, 7, 5, 6, 7, 4, 8, 1, 7],
    [6, 0, 3, 1, 1, 5, 2, 7, 4, 8, 7, 6, 5, 4, 2, 5],
    [1, 0, 7, 0, 5, 4, 3, 8],
    [4, 4, 2, 2, 4, 0, 6, 2, 4, 4, 1, 6, 4, 8, 7, 6, 4, 4],
    [6, 3, 3, 4, 1, 2, 4, 0, 6, 1, 7, 3, 5, 8],
]
Floats = npt.NDArray[np.float32]


def draw_digit(digit: int, size: int, random: np.random.Generator) -> Image.Image:
    """White on black, with a shaky hand and a random slant, place and pen."""
    canvas = 4 * size
    points = np.reshape(STROKES[digit], (-1, 2)) - 4 + random.normal(0, 0.3, (len(STROKES[digit]) // 2, 2))
    warp = np.diag(random.uniform(0.06, 0.09, 2)) + random.normal(0, 0.008, (2, 2))
    pixels = (points @ warp + random.normal(0.5, 0.04, 2)) * canvas
    picture = Image.new("L", (canvas, canvas))
    width = round(canvas * random.uniform(0.05, 0.12))
    ImageDraw.Draw(picture).line(pixels.flatten().tolist(), fill=255, width=width, joint="curve")
    return picture.resize((size, size), Image.Resampling.LANCZOS)


def digits(count: int, random: np.random.Generator) -> tuple[Floats, npt.NDArray[np.int64]]:
    labels = random.integers(0, 10, count)
    pictures = np.stack([np.asarray(draw_digit(label, SIZE, random), np.float32) for label in labels])
    return (pictures[..., None] / 255).astype(np.float32), labels


def train_classifier(pictures: Floats, labels: npt.NDArray[np.int64]) -> Any:
    layers = tf.keras.layers
    picture = tf.keras.Input((SIZE, SIZE, 1), batch_size=1, name="picture")
    stem = layers.Conv2D(12, 3, 2, "same", activation="relu", name="stem")(picture)
    branch = layers.DepthwiseConv2D(3, padding="same", activation="relu6", name="block_depthwise")(stem)
    branch = layers.Conv2D(12, 1, name="block_pointwise")(branch)
    features = layers.MaxPool2D(name="pool")(layers.Add(name="block_add")([stem, branch]))
    features = layers.Conv2D(24, 3, 2, activation="relu", name="head")(features)
    scores = layers.Dense(10, activation="softmax", name="scores")(layers.Flatten(name="flatten")(features))
    model = tf.keras.Model(picture, scores, name="digits")
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(pictures, labels, batch_size=64, epochs=5, validation_split=0.1, verbose=2)
    return model


def table(builder: flatbuffers.Builder, offsets: dict[int, int], tags: dict[int, int] | None = None) -> int:
    """A flatbuffer table from its offset and byte fields by slot; core/schema/declarations names the slots."""
    builder.StartObject(8)
    for slot, offset in offsets.items():
        builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
    for slot, tag in (tags or {}).items():
        builder.PrependUint8Slot(slot, tag, 0)
    return int(builder.EndObject())


def list_of_one(builder: flatbuffers.Builder, offset: int) -> int:
    builder.StartVector(4, 1, 4)
    builder.PrependUOffsetTRelative(offset)
    return int(builder.EndVector())


def classifier_metadata() -> bytes:
    normalization_options, axis_labels = 1, 2
    builder = flatbuffers.Builder()
    mean, deviation = (builder.CreateNumpyVector(np.array([value], np.float32)) for value in (0, 255))
    unit = table(builder, {1: table(builder, {0: mean, 1: deviation})}, {0: normalization_options})
    picture = table(builder, {0: builder.CreateString("picture"), 4: list_of_one(builder, unit)})
    labels = table(builder, {0: builder.CreateString("labels.txt")}, {2: axis_labels})
    scores = table(builder, {0: builder.CreateString("scores"), 6: list_of_one(builder, labels)})
    subgraph = table(builder, {2: list_of_one(builder, picture), 3: list_of_one(builder, scores)})
    root = table(builder, {0: builder.CreateString("Digits"), 3: list_of_one(builder, subgraph)})
    builder.Finish(root, b"M001")
    return bytes(builder.Output())


class AligningBuilder(flatbuffers.Builder):  # type: ignore[misc]
    """The object API forgets that weights start on 16 bytes."""

    def CreateNumpyVector(self, values: npt.NDArray[Any]) -> int:
        if values.dtype == np.uint8:
            self.Prep(16, values.nbytes)
        return int(super().CreateNumpyVector(values))


def save(converted: bytes, name: str, description: str, ports: list[str], metadata: bytes | None = None) -> None:
    model = schema.ModelT.InitFromPackedBuf(converted)
    model.description = description
    main = model.subgraphs[0]
    for index, port in zip([*main.inputs, *main.outputs], ports, strict=True):
        main.tensors[index].name = port
    if metadata:
        entry, buffer = schema.MetadataT(), schema.BufferT()
        entry.name, entry.buffer, buffer.data = "TFLITE_METADATA", len(model.buffers), np.frombuffer(metadata, np.uint8)
        model.metadata.append(entry)
        model.buffers.append(buffer)
    # The converter lists min_runtime_version a second time, blank.
    model.metadata = [entry for entry in model.metadata if model.buffers[entry.buffer].data.any()]
    builder = AligningBuilder()
    builder.Finish(model.Pack(builder), b"TFL3")
    file = io.BytesIO(builder.Output())
    if metadata:
        with zipfile.ZipFile(file, "a") as archive:
            archive.writestr(zipfile.ZipInfo("labels.txt"), "\n".join(LABELS) + "\n")
    (SAMPLES / name).write_bytes(file.getvalue())


def make_classifiers(random: np.random.Generator) -> None:
    pictures, labels = digits(8000, random)
    converter = tf.lite.TFLiteConverter.from_keras_model(train_classifier(pictures, labels))
    description = "Recognises a white digit on black"
    ports = ["picture", "scores"]
    save(converter.convert(), "digits_float.tflite", description, ports, classifier_metadata())

    def calibration() -> Iterator[list[Floats]]:
        return ([picture[None]] for picture in pictures[:200])

    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = calibration
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    save(converter.convert(), "digits_int8.tflite", f"{description}, in int8", ports, classifier_metadata())
    draw_digit(7, 4 * SIZE, random).save(SAMPLES / "digit.png")


def make_test_pictures(random: np.random.Generator) -> None:
    """Twenty of each digit that the classifier has not seen, in folders named as its labels."""
    for digit, label in enumerate(LABELS):
        (folder := SAMPLES / "digits" / label).mkdir(parents=True, exist_ok=True)
        for index in range(20):
            draw_digit(digit, SIZE, random).save(folder / f"{index:02}.png", optimize=True)


def make_recurrent_model() -> None:
    """Four running sums of a signal, which forget at different rates and carry on into the next invocation."""
    steps, keep = 8, tf.constant([1.0, 0.9, 0.75, 0.5])
    module = tf.Module()
    module.sums = tf.Variable(tf.zeros(4), name="memory")

    def add_up(signal: Any) -> Any:
        def body(step: Any, sums: Any) -> tuple[Any, Any]:
            return step + 1, sums * keep + tf.gather(signal, step)

        _, sums = tf.while_loop(lambda step, _: step < steps, body, (0, module.sums.read_value()))
        module.sums.assign(sums)
        return sums

    function = tf.function(add_up).get_concrete_function(tf.TensorSpec([steps], name="signal"))
    converted = tf.lite.TFLiteConverter.from_concrete_functions([function], module).convert()
    description = "Running sums that keep 100, 90, 75 and 50 percent per step, also between invocations"
    save(converted, "running_sum_rnn.tflite", description, ["signal", "sums"])


if __name__ == "__main__":
    tf.keras.utils.set_random_seed(0)
    SAMPLES.mkdir(exist_ok=True)
    make_classifiers(np.random.default_rng(0))
    make_test_pictures(np.random.default_rng(1))
    make_recurrent_model()
