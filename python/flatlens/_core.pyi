import builtins
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

class Error(ValueError, RuntimeError): ...

class TensorInfo:
    reference: str
    name: str
    type: str
    shape: list[int]
    shape_signature: list[int]
    scales: list[float]
    zero_points: list[int]
    quantized_axis: int
    is_constant: bool

class OperatorInfo:
    reference: str
    type: str
    inputs: list[str]
    outputs: list[str]
    options: dict[str, str]

class SubgraphInfo:
    name: str
    inputs: list[str]
    outputs: list[str]
    tensors: list[TensorInfo]
    operators: list[OperatorInfo]

class SignatureInfo:
    key: str
    subgraph: int
    inputs: dict[str, str]
    outputs: dict[str, str]

class Problem:
    is_error: bool
    code: str
    where: str
    message: str

class Table:
    title: str
    rows: list[list[str]]

class Report:
    sentences: list[str]
    tables: list[Table]
    json: str

class Value:
    type: str
    shape: list[int]
    @staticmethod
    def of_bytes(type: str, shape: Sequence[int], content: npt.NDArray[np.uint8], /) -> Value: ...
    @staticmethod
    def of_strings(shape: Sequence[int], strings: Sequence[builtins.bytes], /) -> Value: ...
    def bytes(self) -> npt.NDArray[np.uint8]: ...
    def strings(self) -> list[builtins.bytes]: ...

class Model:
    @staticmethod
    def open(path: builtins.bytes, /) -> Model: ...
    @staticmethod
    def of_bytes(content: builtins.bytes, /) -> Model: ...
    def format(self) -> str: ...
    def subgraphs(self) -> list[SubgraphInfo]: ...
    def signatures(self) -> list[SignatureInfo]: ...
    def tensor(self, name: str, /) -> TensorInfo: ...
    def tensors_for(self, subgraph: int, input_shapes: Sequence[Sequence[int]], /) -> list[TensorInfo]: ...
    def constant(self, name: str, /) -> Value: ...
    def check(self, target: str, /) -> list[Problem]: ...
    def arena_bytes(self, target: str, /) -> int: ...
    def edited(self, script: str, /) -> Model: ...
    def edit_report(self) -> Report: ...
    def bytes(self) -> builtins.bytes: ...
    def save(self, path: builtins.bytes, /) -> None: ...

class Interpreter:
    def __init__(self, model: Model, signature: str, threads: int, target: str, /) -> None: ...
    def start(self, signature: str, inputs: Sequence[Value], /) -> None: ...
    def next_operator(self) -> str: ...
    def step(self) -> None: ...
    def run(self) -> None: ...
    def value(self, tensor: str, /) -> Value: ...
    def reset_state(self) -> None: ...

class Trial:
    def __init__(
        self,
        samples: str,
        count: int,
        mean: Sequence[float],
        std: Sequence[float],
        sample_rate: int,
        target: str,
        signature: str,
        /,
    ) -> None: ...

def evaluate(models: Sequence[Model], trial: Trial, truth: str, /) -> Report: ...
def compare(a: Model, b: Model, trial: Trial | None, /) -> Report: ...
def generate(model: Model, prompt: str, tokens: int, tokenizer: str, is_raw: bool, /) -> str: ...
