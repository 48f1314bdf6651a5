"""What the tests of edits share: LiteRT, and a way to edit a model of the corpus."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

MNIST = "real/quantizer/conv_fc_mnist"  # CONV_2D, pool, RESHAPE, two FULLY_CONNECTED, SOFTMAX: t:0, t:7 to t:12
MNIST_INT8 = "real/quantizer/conv_fc_mnist_srq_a8w8"
SIGNATURES = "real/litert/multi_signature_model"  # b + a, b * a and b - a, a subgraph each
LOOP = "real/litert/multi_subgraphs_while"
FACES = "real/mediapipe-face/face_detection_front"
DETECTOR = "real/tflite-support/coco_ssd_mobilenet_v1_quant"
WAKE_WORD = "real/wake-word/vad"


class Editor:
    def __init__(self, flatlens, shared, folder):
        self.flatlens, self.corpus, self.folder, self.count = flatlens, shared / "corpus", folder, 0

    def path(self, name):
        return self.corpus / f"{name}.tflite" if isinstance(name, str) else name

    def inputs(self, name):
        arrays = np.load(self.corpus / f"{name}.in.npz")
        return [arrays[f"input_{i}"] for i in range(len(arrays))]

    def new_file(self, suffix):
        self.count += 1
        return self.folder / f"{self.count}{suffix}"

    def npy(self, array):
        np.save(path := self.new_file(".npy"), array)
        return path

    def __call__(self, name, *edits, flags=()):
        saved = self.new_file(".tflite")
        words = [word for edit in edits for word in ("-e", edit)]
        self.messages = self.flatlens("edit", self.path(name), *words, *flags, "-o", saved).stderr
        return saved

    def refusal(self, name, *edits):
        saved = self.new_file(".tflite")
        words = [word for edit in edits for word in ("-e", edit)]
        message = self.flatlens("edit", self.path(name), *words, "-o", saved, status=2).stderr
        assert not saved.exists()
        return message


def load(path, **options):
    interpreter = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF, **options)
    interpreter.allocate_tensors()
    return interpreter


def invoke(interpreter, inputs):
    for detail, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(detail["index"], value)
    interpreter.invoke()
    return [interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()]


def run(path, inputs):
    return invoke(load(path), inputs)


def trace(path, inputs):
    """A function from the index of a tensor to its value in that run."""
    interpreter = load(path, experimental_preserve_all_tensors=True)
    invoke(interpreter, inputs)
    return interpreter.get_tensor


def random_like(array, seed):
    random = np.random.default_rng(seed)
    if array.dtype.kind == "f":
        return random.uniform(-1, 1, array.shape).astype(array.dtype)
    return random.integers(np.iinfo(array.dtype).min, np.iinfo(array.dtype).max, array.shape, array.dtype)


def unpack(path):
    return schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)


def operators(path, subgraph=0):
    """The type and version of each operator."""
    model = unpack(path)
    names = {number: name for name, number in vars(schema.BuiltinOperator).items() if isinstance(number, int)}
    codes = [model.operatorCodes[op.opcodeIndex] for op in model.subgraphs[subgraph].operators]
    return [(names[max(code.builtinCode, code.deprecatedBuiltinCode)], code.version) for code in codes]


def operator_types(path, subgraph=0):
    return [name for name, _ in operators(path, subgraph)]


def assert_same(actual, expected, tolerance=0):
    for got, wanted in zip(actual, expected, strict=True):
        assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
        np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance)
