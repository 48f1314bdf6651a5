"""What comparing, evaluating and quantizing found, as text, as data and in a notebook."""

import json
from typing import Any

from . import _core, _drawing


class Report:
    """`data` is what the command prints with --json. Indexing the report indexes that."""

    def __init__(self, report: _core.Report) -> None:
        self.sentences = report.sentences
        self.tables = {table.title: table.rows for table in report.tables}
        self.data: dict[str, Any] = json.loads(report.json or "{}")

    def __getitem__(self, key: str) -> Any:
        return self.data[key]

    def __repr__(self) -> str:
        lines = list(self.sentences)
        for title, rows in self.tables.items():
            widths = [max(len(row[i]) for row in rows if i < len(row)) for i in range(max(map(len, rows), default=0))]
            lines += ["", title, *("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)]
        return "\n".join(lines)

    def _picture(self) -> str:
        return ""

    def _repr_html_(self) -> str:
        tables = "".join(_drawing.table(title, rows) for title, rows in self.tables.items())
        return _drawing.paragraphs(self.sentences) + self._picture() + tables


class Comparison(Report):
    def _picture(self) -> str:
        return _drawing.error_chart(self.data.get("tensors", []))


class Evaluation(Report):
    @property
    def top1(self) -> float | None:
        """Of the first model."""
        share: float | None = self.data["models"][0].get("top1")
        return share

    def _picture(self) -> str:
        return "".join(_drawing.confusion_matrix(model.get("confusion") or []) for model in self.data["models"])
