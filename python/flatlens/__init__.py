"""Opens, runs, edits, quantizes and compares TFLite, Circle and ExecuTorch models."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ._core import Error
from ._descriptions import Operator, Problem, Signature, Subgraph, Tensor
from ._reports import Comparison, Evaluation, Report

if TYPE_CHECKING:
    from ._interpreter import Interpreter, SignatureRunner
    from ._model import Model, evaluate
else:
    # These need NumPy, whose import takes longer than most runs of the command do.
    _HOMES = {
        "Interpreter": "._interpreter",
        "SignatureRunner": "._interpreter",
        "Model": "._model",
        "evaluate": "._model",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name], __name__), name)

    def __dir__() -> list[str]:
        return __all__


SAMPLES = Path(__file__).with_name("samples")
"""The folder of the small models that the manual uses."""

__all__ = [
    "SAMPLES",
    "Comparison",
    "Error",
    "Evaluation",
    "Interpreter",
    "Model",
    "Operator",
    "Problem",
    "Report",
    "Signature",
    "SignatureRunner",
    "Subgraph",
    "Tensor",
    "evaluate",
]
