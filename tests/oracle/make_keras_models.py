"""Writes tests/data/keras: recurrent models as Keras 3 converts them for a batch of 1. Needs tensorflow-cpu 2.19.1."""

from pathlib import Path

import keras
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

if __name__ == "__main__":
    for name, (shape, stack) in MODELS.items():
        model = keras.Sequential([keras.Input(shape, batch_size=1), *stack])
        path = Path(__file__).resolve().parents[1] / "data" / "keras" / f"{name}.tflite"
        path.write_bytes(tf.lite.TFLiteConverter.from_keras_model(model).convert())
