"""AudioSpectrogram and Mfcc."""

import numpy as np
from flatbuffers import flexbuffers

from ..builder import Case


def spectrogram(channels, window_size, stride, squared):
    m = Case("AudioSpectrogram", f"f32_window{window_size}")
    settings = {"window_size": window_size, "stride": stride, "magnitude_squared": squared}
    samples = m.input(m.random("float32", 200, channels))
    return m.outputs(m.op("CUSTOM:AudioSpectrogram", [samples], flexbuffers.Dumps(settings)))


def cepstrum(bins, rate, bands, coefficients):
    m = Case("Mfcc", f"f32_bands{bands}")
    settings = {"lower_frequency_limit": 20, "upper_frequency_limit": 3800}
    settings |= {"filterbank_channel_count": bands, "dct_coefficient_count": coefficients}
    inputs = [m.input(m.random("float32", 2, 3, bins) ** 2), m.input(np.array([rate], np.int32))]
    return m.outputs(m.op("CUSTOM:Mfcc", inputs, flexbuffers.Dumps(settings)))


def cases():
    yield spectrogram(1, 64, 32, squared=True)
    yield spectrogram(2, 50, 70, squared=False)
    yield cepstrum(257, 16000, 40, 13)
    yield cepstrum(65, 8000, 10, 10)
