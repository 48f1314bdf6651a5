"""Writes tests/data/graph_cases.zip: small TensorFlow graphs, their inputs, and what a TensorFlow session gives.

They cover what the shared corpus does not. This script needs tensorflow-cpu 2.19.1; the tests only read the archive.
"""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
raw = tf.raw_ops
ARCHIVE = Path(__file__).resolve().parents[1] / "data" / "graph_cases.zip"
CASES = {}


def case(*flavours):
    """`flavours` are "v1" for Switch and Merge nodes, and "v2" for functions."""

    def register(build):
        for flavour in flavours or ["v2"]:
            CASES[f"{build.__name__}_{flavour}" if flavours else build.__name__] = (build, flavour)

    return register


class Feeds:
    """Makes placeholders with values for two runs, which differ in the sizes of dynamic axes and in every truth."""

    def __init__(self):
        self.random = np.random.default_rng(0)
        self.runs = [{}, {}]

    def values(self, *shape):
        return self.random.normal(size=shape).astype(np.float32)

    def given(self, first, second, shape):
        placeholder = v1.placeholder(np.asarray(first).dtype, shape, f"input_{len(self.runs[0])}")
        self.runs[0][placeholder], self.runs[1][placeholder] = np.asarray(first), np.asarray(second)
        return placeholder

    def floats(self, *shape):
        return self.given(*(self.values(*(size or dynamic for size in shape)) for dynamic in (5, 8)), shape)

    def truth(self, first=True):
        return self.given(first, not first, [])

    def count(self, first, second):
        return self.given(np.int32(first), np.int32(second), [])


@case()
def arithmetic(f):
    x, y = f.floats(None, 4), f.floats(4)
    unary = [tf.abs, tf.negative, tf.sign, tf.math.ceil, tf.floor, tf.round, tf.sin, tf.cos, tf.exp, tf.square]
    unary += [tf.nn.elu, tf.nn.selu, tf.nn.softplus, tf.nn.softsign, tf.nn.log_softmax, tf.nn.leaky_relu]
    unary += [tf.math.reciprocal, tf.zeros_like, lambda x: raw.OnesLike(x=x), lambda x: tf.math.log(x * x)]
    binary = [tf.minimum, tf.math.floormod, lambda x, y: raw.FloorDiv(x=x, y=y), lambda x, y: tf.abs(x) ** y]
    whole = tf.cast(x * 9, tf.int32)
    return [
        *(function(x) for function in unary),
        *(function(x, y) for function in binary),
        tf.atan2(x, x * y),
        tf.add_n([x, x * y, x]),
        raw.ClipByValue(t=x, clip_value_min=-0.5, clip_value_max=0.7),
        tf.where((x > y) & ~(x >= 1) | (x <= -1), x, y),
        v1.where(x[:, 0] < 0, x, -x),
        tf.not_equal(tf.square(whole), 4),
        whole // 4 + whole % 3 + raw.Div(x=whole, y=5),
    ]


@case()
def reductions(f):
    x = f.floats(None, 3, 4)
    return [
        *(reduce(x, [0, -1]) for reduce in (tf.reduce_sum, tf.reduce_prod, tf.reduce_max, tf.reduce_min)),
        tf.reduce_mean(x, tf.constant([1], tf.int64), keepdims=True),
        tf.reduce_sum(x),
        tf.reduce_sum(x, []),
        tf.reduce_any(x > 1, 1),
        tf.reduce_all(x > -1, 2),
        tf.argmax(x, 1),
        tf.argmin(x, -1, tf.int32),
        tf.cumsum(x, 1, exclusive=True, reverse=True),
        *tf.math.top_k(x, 2),
    ]


@case()
def rearranging(f):
    x, image = f.floats(None, 4, 6), f.floats(1, 4, 6, 4)
    rows = tf.shape(x)[0]
    picks = tf.argmax(x, 2, tf.int32)
    return [
        tf.tile(x, [1, 2, 1]),
        tf.broadcast_to(x[:, :1], [rows, 3, 6]),
        tf.reverse(x, [1]),
        tf.slice(x, [1, 0, 2], [-1, 2, 3]),
        tf.strided_slice(x, *(tf.constant(v, tf.int64) for v in ([1, 3], [2**62, 0], [2, -1]))),
        tf.pad(x, [[0, 1], [2, 0], [0, 0]], constant_values=3),
        tf.pad(x, [[0, 0], [2, 1], [1, 3]], "REFLECT"),
        *tf.split(x, [1, -1, 2], 2),
        *tf.unstack(x, axis=1)[:2],
        raw.Concat(concat_dim=1, values=[x, -x]),
        tf.range(rows),
        tf.size(x),
        raw.Rank(input=x),
        *tf.shape_n([x, image], tf.int64),
        tf.gather(x, picks, batch_dims=2),
        tf.gather_nd(x, [[1, 2], [0, 3]]),
        tf.scatter_nd([[2], [0]], x[:2], [4, 4, 6]),
        tf.one_hot(picks, 6, axis=1),
        tf.where(x > 1),
        tf.reverse_sequence(x, picks[:, 0], 2),
        tf.nn.space_to_depth(image, 2),
        tf.batch_to_space(tf.space_to_batch(image, [2, 2], [[1, 1], [0, 2]]) * 2, [2, 2], [[0, 1], [1, 0]]),
        x,
        tf.constant([1, 2]),
    ]


@case()
def images(f):
    x = f.floats(1, None, None, 4)
    statistics = [f.values(4), f.values(4), f.values(4), np.abs(f.values(4))]
    return [
        tf.nn.conv2d(x, f.values(3, 2, 4, 2), [1, 2], [[0, 0], [1, 2], [0, 1], [0, 0]]),
        tf.nn.conv2d(x, f.floats(2, 2, 4, 3), 1, "SAME") * f.values(3) + f.values(3),
        v1.nn.atrous_conv2d(x, f.values(3, 3, 4, 2), 2, "SAME"),
        tf.nn.relu(tf.nn.conv2d_transpose(x, f.values(3, 3, 2, 4), tf.shape(x) * [1, 2, 2, 1] // [1, 1, 1, 2], 2) - 1),
        tf.nn.relu6(f.values(8) * tf.nn.depthwise_conv2d(x, f.values(2, 2, 4, 2), [1] * 4, "VALID") + 1),
        tf.nn.relu(tf.nn.max_pool2d(x, [2, 3], [1, 2], "SAME")),
        tf.nn.lrn(x, 1, 2.0, 0.5, 0.75),
        v1.image.resize_bilinear(x, [7, 9], align_corners=True),
        tf.image.resize(x, tf.shape(x)[1:3] * 2, "nearest"),
        v1.nn.fused_batch_norm(x, *statistics[:2], is_training=True)[0],
        tf.quantization.fake_quant_with_min_max_args(x, -1.1, 2.0, 4, narrow_range=True),
        tf.quantization.fake_quant_with_min_max_vars_per_channel(x, [-1, 0, -2, 0], [1, 0, 0.5, 3]),
    ]


@case()
def channels_first(f):
    x = f.floats(2, 3, 6, 5)
    y = tf.nn.conv2d(x, f.values(3, 3, 3, 4), [2, 1], [[0, 0], [0, 0], [1, 0], [1, 2]], "NCHW")
    y = tf.nn.bias_add(y, f.values(4), "NCHW")
    statistics = [f.values(4), f.values(4), f.values(4), np.abs(f.values(4))]
    return [v1.nn.fused_batch_norm(y, *statistics, data_format="NCHW", is_training=False)[0]]


@case()
def products(f):
    x, y, stack = f.floats(None, 4), f.floats(3, 4), f.floats(2, None, 4)
    shared = x @ f.values(4, 4)
    return [
        tf.matmul(x, y, transpose_b=True),
        tf.matmul(stack, stack, adjoint_a=True),
        stack @ f.values(4, 2),
        tf.nn.relu(shared) + shared * f.values(4),
        tf.nn.relu(x @ f.values(4, 3)) * f.values(3),
        y @ f.values(4, 3) + f.values(3, 1),
        y @ f.values(4, 1) + f.values(5),
        y @ f.values(4, 2) + f.values(1, 1, 2),
        f.values(2) - y @ f.values(4, 2),
    ]


@case()
def sound(f):
    samples, rate = f.given(f.values(700, 2), f.values(410, 2), [None, 2]), f.count(16000, 8000)
    power = raw.AudioSpectrogram(input=samples, window_size=200, stride=130, magnitude_squared=True)
    return [
        raw.AudioSpectrogram(input=samples, window_size=64, stride=300),
        raw.Mfcc(spectrogram=power, sample_rate=rate),
        raw.Mfcc(
            spectrogram=power,
            sample_rate=44100,
            lower_frequency_limit=300,
            upper_frequency_limit=9000,
            filterbank_channel_count=7,
            dct_coefficient_count=7,
        ),
    ]


@case("v1", "v2")
def branches(f):
    x, first, second = f.floats(None, 3), f.truth(), f.truth(False)
    inner = lambda: tf.cond(second, lambda: x * 2, lambda: tf.tanh(x))  # noqa: E731
    a, b, c = tf.cond(first, lambda: (inner(), x, 1.0), lambda: (inner() + 1, x[:2], tf.reduce_sum(x)))
    again = tf.cond(first, lambda: a + c, lambda: a - c)
    return [again, b, tf.cond(tf.constant(False), lambda: tf.math.lgamma(x), lambda: -x)]


@case("v1", "v2")
def loops(f):
    x, rounds = f.floats(None, 3), f.count(3, 0)
    weights = tf.constant(f.values(3, 3))

    def body(i, state, grown, a, b):
        state = tf.while_loop(lambda j, _: j <= i, lambda j, s: (j + 1, tf.tanh(s @ weights) + x), (0, state))[1]
        state = tf.cond(tf.equal(i % 2, 0), lambda: state * 2, lambda: state)
        return i + 1, state, tf.concat([grown, state[:1]], 0), b, a

    shapes = [tf.TensorShape(shape) for shape in ([], [None, 3], [None, 3], [], [])]
    return tf.while_loop(lambda i, *_: i < rounds, body, [0, x, tf.ones([1, 3]), 1.0, 2.0], shapes)


def recurrence(f, sequence):
    steps = tf.shape(sequence)[0]
    weights = tf.constant(f.values(3, 3))
    inputs = tf.TensorArray(tf.float32, steps).unstack(sequence)

    def body(time, state, outputs):
        state = tf.tanh(state @ weights + tf.ensure_shape(inputs.read(time), sequence.shape[1:]))
        return time + 1, state, outputs.write(time, state)

    start = (0, tf.zeros_like(sequence[0]), tf.TensorArray(tf.float32, steps))
    _, state, outputs = tf.while_loop(lambda time, *_: time < steps, body, start)
    return [state, outputs.stack(), outputs.size()]


@case("v1", "v2")
def fixed_sequence(f):
    return recurrence(f, f.floats(4, 2, 3))


@case("v1", "v2")
def dynamic_sequence(f):
    return recurrence(f, f.floats(None, None, 3))


@case()
def calls(f):
    layer = tf.function(lambda x, weights: (tf.nn.relu(x @ weights), tf.shape(x)))
    twice = tf.function(lambda x, weights: layer(layer(x, weights)[0], weights))
    return twice(f.floats(None, 3), tf.constant(f.values(3, 3)))


@case()
def unknown_rank(f):
    x = f.given(f.values(2, 6), f.values(3, 2, 3), None)
    return [tf.nn.softmax(tf.reshape(x * 2, [-1, 6]) @ f.values(6, 2)), tf.rank(x), tf.reduce_sum(x)]


def packed(prefix, arrays):
    content = io.BytesIO()
    np.savez(content, **{f"{prefix}_{index}": array for index, array in enumerate(arrays)})
    return content.getvalue()


def main():
    v1.disable_eager_execution()
    # The remapper fuses an addition into MatMul even when it broadcasts to a higher rank, and so loses that rank.
    config = v1.ConfigProto()
    config.graph_options.rewrite_options.remapping = config.graph_options.rewrite_options.OFF
    manifest = []
    with zipfile.ZipFile(ARCHIVE, "w") as archive:

        def add(name, content):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)

        for name, (build, flavour) in CASES.items():
            (v1.enable_control_flow_v2 if flavour == "v2" else v1.disable_control_flow_v2)()
            with tf.Graph().as_default() as graph, v1.Session(config=config) as session:
                feeds = Feeds()
                outputs = [tf.identity(value, f"output_{index}") for index, value in enumerate(build(feeds))]
                add(f"{name}.pb", graph.as_graph_def().SerializeToString(deterministic=True))
                for index, run in enumerate(feeds.runs):
                    add(f"{name}.{index}.in.npz", packed("input", run.values()))
                    add(f"{name}.{index}.out.npz", packed("output", session.run(outputs, run)))
            manifest.append({"name": name, "inputs": len(feeds.runs[0]), "outputs": len(outputs)})
        add("manifest.json", json.dumps(manifest))


if __name__ == "__main__":
    main()
