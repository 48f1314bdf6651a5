"""FULLY_CONNECTED with weights in the format SHUFFLED4x16INT8. The workspace is compared too."""

from ..builder import Case, affine, options


def shuffled(shape, units, depth, activation=0, zero_points=(128, 128), keep_num_dims=False, fed=False):
    m = Case("FULLY_CONNECTED", f"qu8_shuffled_{'x'.join(map(str, shape))}_to_{units}")
    x = m.input(m.random("uint8", *shape), affine(1 / 128, zero_points[0]))
    weights = (m.input if fed else m.constant)(
        m.random("uint8", units, depth), quantization=affine(0.013, zero_points[1])
    )
    bias = m.constant(m.rng.integers(-9000, 9000, units), "int32", affine(0.013 / 128))
    outputs = [m.tensor("int16", (), affine(2**-12)), m.tensor("uint8", shape, affine(1 / 128, 128))]
    table = options(
        "FullyConnectedOptions", weights_format=1, fused_activation_function=activation, keep_num_dims=keep_num_dims
    )
    m.connect("FULLY_CONNECTED", [x, weights, bias], outputs, table)
    return m.outputs(*outputs)


def cases():
    yield shuffled((1, 16), 4, 16)
    yield shuffled((1, 80), 12, 80, activation=1)
    yield shuffled((4, 16), 8, 16, activation=2)
    yield shuffled((4, 144), 20, 144)
    yield shuffled((2, 4, 24), 8, 48, activation=3)
    yield shuffled((2, 2, 32), 12, 32, keep_num_dims=True)
    yield shuffled((4, 48), 16, 48, zero_points=(120, 131))
    yield shuffled((4, 64), 8, 64, fed=True)
