"""Writes tests/data/keras: recurrent models as Keras 3 converts them. Needs tensorflow-cpu 2.19.1."""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers

MODELS = {
    "lstm": ((6, 3), [layers.LSTM(5), layers.Dense(2)]),
    "lstm_sequence": ((6, 4), [layers.LSTM(5, return_sequences=True)]),
    "lstm_unrolled": ((6, 4), [layers.LSTM(5, unroll=True)]),
    "gru": ((6, 3), [layers.GRU(5), layers.Dense(2)]),
    "bidirectional": ((6, 4), [layers.Bidirectional(layers.LSTM(3, return_sequences=True)), layers.GRU(2)]),
    "time_distributed": ((6, 3), [layers.TimeDistributed(layers.Dense(5))]),
    "time_distributed_conv": ((3, 5, 5, 2), [layers.TimeDistributed(layers.Conv2D(2, 3)), layers.Flatten()]),
}

FOLDER = Path(__file__).resolve().parents[1] / "data" / "keras"


def write_with_flex(name, stack):
    """With a dynamic batch, and Keras's own outputs for two samples."""
    model = keras.Sequential([keras.Input((5, 3)), *stack])
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
    converter._experimental_lower_tensor_list_ops = False
    (FOLDER / "flex" / f"{name}.tflite").write_bytes(converter.convert())
    samples = np.random.default_rng(0).normal(size=(2, 5, 3)).astype("f4")
    np.savez(FOLDER / "flex" / f"{name}.npz", x=samples, y=np.array(model(samples)))


if __name__ == "__main__":
    for name, (shape, stack) in MODELS.items():
        model = keras.Sequential([keras.Input(shape, batch_size=1), *stack])
        (FOLDER / f"{name}.tflite").write_bytes(tf.lite.TFLiteConverter.from_keras_model(model).convert())
    keras.utils.set_random_seed(20)
    write_with_flex("lstm", [layers.LSTM(4)])
    write_with_flex("gru", [layers.GRU(4, return_sequences=True)])
    write_with_flex(
        "bidirectional", [layers.Bidirectional(layers.LSTM(3, return_sequences=True)), layers.GRU(2), layers.Dense(2)]
    )
