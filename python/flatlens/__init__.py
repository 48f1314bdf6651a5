"""Opens, runs, edits, quantizes and compares TFLite, Circle and ExecuTorch models."""

from pathlib import Path

from ._core import Error
from ._descriptions import Operator, Problem, Signature, Subgraph, Tensor
from ._interpreter import Interpreter, SignatureRunner
from ._model import Model, evaluate
from ._reports import Comparison, Evaluation, Report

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
