"""TFLite_Detection_PostProcess and FlexAddV2."""

import numpy as np
from flatbuffers import flexbuffers

from ..builder import Case, affine, options

BOXES = 120
USUAL = {
    "num_classes": 5,
    "max_detections": 12,
    "max_classes_per_detection": 1,
    "nms_score_threshold": 0.3,
    "nms_iou_threshold": 0.25,
    "y_scale": 10.0,
    "x_scale": 8.0,
    "h_scale": 5.0,
    "w_scale": 4.0,
}


def detection(variant, type, *, columns=6, code_size=4, **settings):
    """Fast suppression must fill every slot, since LiteRT leaves the others uninitialised."""
    m = Case("TFLite_Detection_PostProcess", f"{type}_{variant}")
    codes, scores = m.random("float32", 1, BOXES, code_size), m.rng.random((1, BOXES, columns), np.float32)
    anchors = m.rng.uniform(0.1, 0.6, (BOXES, 4)).astype(np.float32)
    if type == "uint8":
        # So few levels give many equal scores.
        inputs = [
            m.input((codes * 16 + 128).astype(type), affine(1 / 16, 128)),
            m.input((scores * 32).astype(type), affine(1 / 32)),
            m.constant(anchors * 200, type, affine(1 / 200)),
        ]
    else:
        inputs = [m.input(codes), m.input(scores), m.constant(anchors)]
    outputs = [m.tensor("float32", ()) for _ in range(4)]
    m.connect(f"CUSTOM:{m.tested_op}", inputs, outputs, flexbuffers.Dumps(USUAL | settings))
    return m.outputs(*outputs)


def addition(op, table, type):
    m = Case("FlexAddV2", f"{type}_broadcast")
    inputs = [m.input(m.random(type, 3, 1, 5)), m.input(m.random(type, 4, 1))]
    return m.outputs(m.op(op, inputs, table))


def cases():
    for type in "float32", "uint8":
        yield detection("fast", type)
        yield detection("fast_threeclasses", type, max_classes_per_detection=3)
        yield detection("fast_keypoints_nobackground", type, columns=5, code_size=8)
        yield detection("regular", type, use_regular_nms=True)
        yield detection("regular_twoperclass", type, use_regular_nms=True, detections_per_class=2)
        yield detection("regular_few", type, use_regular_nms=True, nms_score_threshold=0.96, max_detections=40)
    for type in "float32", "int64":
        flex = addition("CUSTOM:FlexAddV2", None, type)
        flex.stand_in = addition("ADD", options("AddOptions"), type)
        yield flex
