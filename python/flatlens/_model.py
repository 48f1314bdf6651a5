"""A model as a value."""

import os
import shlex
from collections.abc import Sequence
from functools import cached_property

from . import _core, _drawing
from ._arrays import Array, array_of
from ._descriptions import Operator, Problem, Signature, Subgraph, Tensor, subgraph_of, tensor_of
from ._reports import Comparison, Evaluation, Report
from ._samples import FilePath, Numbers, Samples, array_as_path, as_path, listed


class Model:
    """It never changes: an edit gives a new one. Tensors go by their name or their reference, such as "t:0:5"."""

    def __init__(self, handle: _core.Model) -> None:
        self._handle = handle

    @classmethod
    def open(cls, path: FilePath) -> "Model":
        return cls(_core.Model.open(os.fsencode(path)))

    @classmethod
    def from_bytes(cls, content: bytes) -> "Model":
        return cls(_core.Model.of_bytes(bytes(content)))

    @property
    def format(self) -> str:
        return self._handle.format()

    @cached_property
    def subgraphs(self) -> tuple[Subgraph, ...]:
        return tuple(map(subgraph_of, self._handle.subgraphs()))

    @cached_property
    def signatures(self) -> dict[str, Signature]:
        def tensors(ports: dict[str, str]) -> dict[str, Tensor]:
            return {name: self.tensor(reference) for name, reference in ports.items()}

        return {
            each.key: Signature(each.key, each.subgraph, tensors(each.inputs), tensors(each.outputs))
            for each in self._handle.signatures()
        }

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        """Of the first subgraph, as are `outputs`, `operators` and `tensors`."""
        return self.subgraphs[0].inputs

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        return self.subgraphs[0].outputs

    @property
    def operators(self) -> tuple[Operator, ...]:
        return self.subgraphs[0].operators

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        return self.subgraphs[0].tensors

    def tensor(self, name: str) -> Tensor:
        return tensor_of(self._handle.tensor(name))

    def weights(self, tensor: str | Tensor) -> Array:
        """A constant as stored, as a read-only view of the file. Only packed and sparse ones are unpacked first."""
        return array_of(self._handle.constant(tensor if isinstance(tensor, str) else tensor.reference))

    def check(self, target: str = "reference") -> list[Problem]:
        return [Problem(each.is_error, each.code, each.where, each.message) for each in self._handle.check(target)]

    def arena_bytes(self, target: str = "micro") -> int:
        return self._handle.arena_bytes(target)

    def edited(self, *edits: str) -> "Model":
        """Each is a line of an edit script, or several."""
        return Model(self._handle.edited("\n".join(edits)))

    def with_weights(self, tensor: str | Tensor, array: Array) -> "Model":
        """Floats for a quantized constant are quantized."""
        with array_as_path(array) as path:
            return self.edited(shlex.join(["set-data", tensor if isinstance(tensor, str) else tensor.reference, path]))

    @property
    def report(self) -> Report:
        """What the edits that made this model did beyond their words, and what `quantize` measured."""
        return Report(self._handle.edit_report())

    def quantize(self, samples: Samples | None = None, **flags: object) -> "Model":
        """The keywords are the flags of `flatlens quantize`, as in `activations=8` or `max_size="200K"`."""
        with as_path(samples, self._input_names) as path:
            words = ["quantize", *(["--input", path] if path else [])]
            for name, value in flags.items():
                text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
                flag = "--" + name.replace("_", "-")
                words += [flag] if value is True else [] if value is False or value is None else [flag, text]
            return self.edited(shlex.join(words))

    def diff(
        self,
        other: "Model",
        samples: Samples | None = None,
        *,
        random: int = 0,
        mean: Numbers = None,
        std: Numbers = None,
        sample_rate: int = 0,
        target: str = "reference",
        signature: str = "",
    ) -> Comparison:
        """By structure, and by value on the samples or on that many random inputs."""
        with as_path(samples, self._input_names) as path:
            trial = _core.Trial(path, max(random, 1), listed(mean), listed(std), sample_rate, target, signature)
            return Comparison(_core.compare(self._handle, other._handle, trial if path or random else None))

    def evaluate(
        self,
        samples: Samples,
        truth: Samples | None = None,
        *,
        mean: Numbers = None,
        std: Numbers = None,
        sample_rate: int = 0,
        target: str = "reference",
        signature: str = "",
    ) -> Evaluation:
        return evaluate(
            [self], samples, truth, mean=mean, std=std, sample_rate=sample_rate, target=target, signature=signature
        )

    def generate(self, prompt: str, tokens: int = 128, tokenizer: FilePath = "", raw: bool = False) -> str:
        return _core.generate(self._handle, prompt, tokens, os.fspath(tokenizer), raw)

    def save(self, path: FilePath) -> None:
        self._handle.save(os.fsencode(path))

    def __bytes__(self) -> bytes:
        return self._handle.bytes()

    @property
    def _input_names(self) -> list[str]:
        return [each.name for each in self.inputs]

    def __repr__(self) -> str:
        return f"<flatlens.Model: {self.format}, {sum(len(each.operators) for each in self.subgraphs)} operators>"

    def _repr_html_(self) -> str:
        return _drawing.paragraphs([repr(self).strip("<>")]) + "".join(map(_drawing.graph, self.subgraphs[:1]))


def evaluate(
    models: Sequence[Model],
    samples: Samples,
    truth: Samples | None = None,
    *,
    mean: Numbers = None,
    std: Numbers = None,
    sample_rate: int = 0,
    target: str = "reference",
    signature: str = "",
) -> Evaluation:
    """Scores the models side by side, as `flatlens eval` does."""
    with as_path(samples, models[0]._input_names) as path, array_as_path(truth) as answers:
        trial = _core.Trial(path, 1, listed(mean), listed(std), sample_rate, target, signature)
        return Evaluation(_core.evaluate([model._handle for model in models], trial, answers))
