"""The methods of tf.lite.Interpreter, on flatlens's kernels."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from . import _core
from ._arrays import Array, array_of, dtype_of, value_of
from ._descriptions import Operator, Signature, Tensor
from ._model import Model
from ._samples import FilePath

Details = dict[str, Any]


def _index_of(reference: str) -> int:
    return int(reference.rpartition(":")[2])


class _Graph:
    """One subgraph's inputs, and the shapes that follow from them."""

    def __init__(self, model: Model, index: int) -> None:
        self.model, self.index = model, index
        self.subgraph = next(each for i, each in enumerate(model.subgraphs) if i == index)
        self.tensors = {_index_of(each.reference): each for each in self.subgraph.tensors}
        self.shapes = {i: each.shape for i, each in self.tensors.items()}
        self.ports = [_index_of(each.reference) for each in self.subgraph.inputs]
        self.inputs: dict[int, Array] = {}
        self.is_allocated = False

    def tensor(self, index: int) -> Tensor:
        if index not in self.tensors:
            raise _core.Error(f"there is no tensor {index} in subgraph {self.index}")
        return self.tensors[index]

    def resize(self, index: int, shape: Sequence[int], strict: bool) -> None:
        tensor, wanted = self.tensor(index), tuple(map(int, shape))
        if index not in self.ports:
            raise _core.Error(f"'{tensor.name}' is not an input")
        pairs = zip(tensor.shape_signature, wanted, strict=False)
        if strict and (len(wanted) != len(tensor.shape) or any(fixed not in (-1, size) for fixed, size in pairs)):
            raise _core.Error(f"'{tensor.name}' has the shape {list(tensor.shape_signature)}, and only a -1 can change")
        self.is_allocated &= wanted == self.shapes[index]
        self.shapes[index] = wanted

    def allocate(self) -> None:
        if self.is_allocated:
            return
        sized = self.model._handle.tensors_for(self.index, [self.shapes[port] for port in self.ports])
        self.shapes = {_index_of(each.reference): tuple(each.shape) for each in sized}
        for port in self.ports:
            type_name = self.tensors[port].type
            shape = self.shapes[port]
            self.inputs[port] = (
                np.full(shape, b"", object) if type_name == "STRING" else np.zeros(shape, dtype_of(type_name))
            )
        self.is_allocated = True

    def require_allocated(self) -> None:
        if not self.is_allocated:
            raise _core.Error("call allocate_tensors() first")

    def set(self, index: int, value: npt.ArrayLike) -> None:
        self.require_allocated()
        tensor, array = self.tensor(index), np.asarray(value)
        if index not in self.inputs:
            raise _core.Error(f"'{tensor.name}' is not an input; Model.with_weights changes a constant")
        fits = array.dtype.kind in "OSU" if tensor.type == "STRING" else array.dtype == dtype_of(tensor.type)
        if not fits or array.shape != self.shapes[index]:
            given = f"{array.dtype}{list(array.shape)}"
            raise _core.Error(f"'{tensor.name}' is {tensor.type}{list(self.shapes[index])} but is given {given}")
        self.inputs[index][...] = array

    def details(self, tensor: Tensor) -> Details:
        index = _index_of(tensor.reference)
        has_one_scale = len(tensor.scales) == 1
        zero_points = tensor.zero_points * len(tensor.scales) if len(tensor.zero_points) == 1 else tensor.zero_points
        return {
            "name": tensor.name,
            "index": index,
            "shape": np.array(self.shapes[index], np.int32),
            "shape_signature": np.array(
                tensor.shape_signature if -1 in tensor.shape_signature else self.shapes[index], np.int32
            ),
            "dtype": dtype_of(tensor.type).type,
            "quantization": (tensor.scales[0], zero_points[0]) if has_one_scale else (0.0, 0),
            "quantization_parameters": {
                "scales": np.array(tensor.scales, np.float32),
                "zero_points": np.array(zero_points if tensor.scales else (), np.int32),
                "quantized_dimension": tensor.quantized_axis if tensor.scales else 0,
                "block_size": 0,
            },
            "sparsity_parameters": {},
        }


class Interpreter:
    """Computes what `target` does. LiteRT's other keywords choose among its kernels, and change nothing here."""

    def __init__(
        self,
        model_path: FilePath | None = None,
        model_content: bytes | None = None,
        experimental_delegates: Sequence[object] | None = None,
        num_threads: int | None = None,
        *_: object,
        model: Model | None = None,
        target: str = "reference",
        **experimental: object,
    ) -> None:
        if unknown := [name for name in experimental if not name.startswith("experimental_")]:
            raise TypeError(f"Interpreter takes no keyword {unknown[0]}")
        if experimental_delegates:
            raise _core.Error("flatlens loads no delegates; name a target instead")
        if sum(each is not None for each in (model_path, model_content, model)) != 1:
            raise _core.Error("give one of model_path, model_content and model")
        self.model = model or (
            Model.from_bytes(model_content) if model_content is not None else Model.open(model_path or "")
        )
        self._machine = _core.Interpreter(self.model._handle, "", max(num_threads or 1, 1), target)
        self._graphs: dict[int, _Graph] = {}
        self._main = self._graph(0)

    def _graph(self, index: int) -> _Graph:
        if index not in self._graphs:
            self._graphs[index] = _Graph(self.model, index)
        return self._graphs[index]

    def _start(self, graph: _Graph, signature: str = "") -> None:
        graph.require_allocated()
        self._machine.start(signature, [value_of(graph.inputs[port], graph.tensors[port].type) for port in graph.ports])

    def _finish(self, graph: _Graph) -> None:
        self._machine.run()
        for output in graph.subgraph.outputs:
            graph.shapes[_index_of(output.reference)] = tuple(self._machine.value(output.reference).shape)

    def _view(self, index: int, graph: _Graph) -> Array:
        return (
            graph.inputs[index]
            if index in graph.inputs
            else array_of(self._machine.value(graph.tensor(index).reference))
        )

    def allocate_tensors(self) -> None:
        self._main.allocate()

    def get_input_details(self) -> list[Details]:
        return list(map(self._main.details, self.model.inputs))

    def get_output_details(self) -> list[Details]:
        return list(map(self._main.details, self.model.outputs))

    def get_tensor_details(self, subgraph_index: int = 0) -> list[Details]:
        graph = self._graph(subgraph_index)
        return list(map(graph.details, graph.subgraph.tensors))

    def num_subgraphs(self) -> int:
        return len(self.model.subgraphs)

    def resize_tensor_input(self, input_index: int, tensor_size: Sequence[int], strict: bool = False) -> None:
        self._main.resize(input_index, tensor_size, strict)

    def set_tensor(self, tensor_index: int, value: npt.ArrayLike) -> None:
        self._main.set(tensor_index, value)

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> Array:
        """A copy of any tensor's value, also of one that the run has long freed."""
        return self._view(tensor_index, self._graph(subgraph_index)).copy()

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """A function that gives the value without a copy. An input's can be written."""
        return lambda: self._view(tensor_index, self._main)

    def invoke(self) -> None:
        self._start(self._main)
        self._finish(self._main)

    def steps(self) -> Iterator[Operator]:
        """Invokes the model, and pauses after each operator; after a call, that is before the callee's first."""
        operators = {op.reference: op for subgraph in self.model.subgraphs for op in subgraph.operators}
        self._start(self._main)
        while reference := self._machine.next_operator():
            self._machine.step()
            yield operators[reference]
        self._finish(self._main)

    def reset_all_variables(self) -> None:
        self._machine.reset_state()

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        return {
            key: {"inputs": list(each.inputs), "outputs": list(each.outputs)}
            for key, each in self.model.signatures.items()
        }

    def get_signature_runner(self, signature_key: str | None = None) -> "SignatureRunner":
        known = self.model.signatures
        key = next(iter(known)) if signature_key is None and len(known) == 1 else signature_key
        if key is None or key not in known:
            raise _core.Error(f"name one of the signatures {list(known)}")
        return SignatureRunner(self, known[key])


class SignatureRunner:
    """Called with its inputs by name, it resizes them as needed and gives the outputs by name."""

    def __init__(self, interpreter: Interpreter, signature: Signature) -> None:
        self._interpreter, self._signature = interpreter, signature
        self._graph = interpreter._graph(signature.subgraph)

    def __call__(self, **inputs: npt.ArrayLike) -> dict[str, Array]:
        if inputs.keys() != self._signature.inputs.keys():
            raise _core.Error(f"the signature takes {list(self._signature.inputs)}, not {list(inputs)}")
        given = {_index_of(self._signature.inputs[name].reference): value for name, value in inputs.items()}
        for index, value in given.items():
            self._graph.resize(index, np.shape(value), strict=False)
        self._graph.allocate()
        for index, value in given.items():
            self._graph.set(index, value)
        self._interpreter._start(self._graph, self._signature.key)
        self._interpreter._finish(self._graph)
        outputs = self._signature.outputs.items()
        return {name: self._interpreter._view(_index_of(each.reference), self._graph).copy() for name, each in outputs}

    def get_input_details(self) -> dict[str, Details]:
        return {name: self._graph.details(each) for name, each in self._signature.inputs.items()}

    def get_output_details(self) -> dict[str, Details]:
        return {name: self._graph.details(each) for name, each in self._signature.outputs.items()}
