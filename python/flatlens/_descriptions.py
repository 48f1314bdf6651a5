"""A model's parts as plain objects."""

import json
from dataclasses import dataclass
from typing import Any

from . import _core


@dataclass(frozen=True)
class Tensor:
    """A real value is scale * (stored - zero point), with one pair or one for each index along `quantized_axis`."""

    reference: str
    name: str
    type: str
    shape: tuple[int, ...]
    shape_signature: tuple[int, ...]
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    quantized_axis: int
    is_constant: bool


@dataclass(frozen=True)
class Operator:
    """An omitted input is None."""

    reference: str
    type: str
    inputs: tuple[Tensor | None, ...]
    outputs: tuple[Tensor | None, ...]
    options: dict[str, Any]


@dataclass(frozen=True)
class Subgraph:
    name: str
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    tensors: tuple[Tensor, ...]
    operators: tuple[Operator, ...]


@dataclass(frozen=True)
class Signature:
    key: str
    subgraph: int
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]


@dataclass(frozen=True)
class Problem:
    is_error: bool
    code: str
    where: str
    message: str


def tensor_of(info: _core.TensorInfo) -> Tensor:
    return Tensor(
        info.reference,
        info.name,
        info.type,
        tuple(info.shape),
        tuple(info.shape_signature or info.shape),
        tuple(info.scales),
        tuple(info.zero_points),
        info.quantized_axis,
        info.is_constant,
    )


def _option_of(text: str) -> Any:
    try:
        return json.loads(f"[{text}]" if "," in text and not text.startswith("[") else text)
    except ValueError:
        return text


def subgraph_of(info: _core.SubgraphInfo) -> Subgraph:
    tensors = {each.reference: tensor_of(each) for each in info.tensors}
    operators = tuple(
        Operator(
            op.reference,
            op.type,
            tuple(map(tensors.get, op.inputs)),
            tuple(map(tensors.get, op.outputs)),
            {name: _option_of(text) for name, text in op.options.items()},
        )
        for op in info.operators
    )
    inputs, outputs = (
        tuple(tensors[each] for each in ports if each in tensors) for ports in (info.inputs, info.outputs)
    )
    return Subgraph(info.name, inputs, outputs, tuple(tensors.values()), operators)
