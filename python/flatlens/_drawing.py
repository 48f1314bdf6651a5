"""HTML and SVG for notebooks. They take the page's text colour, so they suit either theme."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from html import escape
from typing import Any

from ._descriptions import Subgraph, Tensor

ACCENT = "#3b82f6"
MOST_OPERATORS = 400
MOST_CLASSES = 30
CARD_WIDTH, CARD_HEIGHT, GAP = 170, 36, 22


def paragraphs(sentences: Sequence[str]) -> str:
    return "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences)


def table(title: str, rows: Sequence[Sequence[str]]) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f'<{tag} style="text-align:left">{escape(cell)}</{tag}>' for cell in cells) + "</tr>"

    body = "".join(line(row, "td" if i else "th") for i, row in enumerate(rows))
    return f'<table><caption style="text-align:left"><b>{escape(title)}</b></caption>{body}</table>'


def _svg(width: float, height: float, parts: Sequence[str]) -> str:
    style = 'font-family="sans-serif" font-size="11" fill="currentColor"'
    picture = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" {style}>{"".join(parts)}</svg>'
    )
    return f'<div style="max-height:600px;overflow:auto">{picture}</div>'


def _label(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(text if len(text) < 28 else text[:26] + "…")}</text>'


def _type_text(tensor: Tensor | None) -> str:
    return f"{tensor.type.lower()} {'×'.join(map(str, tensor.shape))}" if tensor else ""


def graph(subgraph: Subgraph) -> str:
    """Each operator stands one row below the lowest that it reads from."""
    nodes = [(each.name, (), (each,)) for each in subgraph.inputs]
    shown = subgraph.operators[:MOST_OPERATORS]
    filled: Counter[int] = Counter()
    sources: dict[str, tuple[int, int]] = {}
    edges, cards = [], []
    for title, inputs, outputs in [*nodes, *((op.type, op.inputs, op.outputs) for op in shown)]:
        above = [sources[each.reference] for each in inputs if each and each.reference in sources]
        row = max((row + 1 for row, _ in above), default=0)
        column = filled[row]
        filled[row] += 1
        sources |= {each.reference: (row, column) for each in outputs if each}
        x, y = column * (CARD_WIDTH + GAP) + 1, row * (CARD_HEIGHT + GAP) + 1
        for source_row, source_column in above:
            left, top = source_column * (CARD_WIDTH + GAP) + 1, source_row * (CARD_HEIGHT + GAP) + 1 + CARD_HEIGHT
            # An edge that skips rows leaves by the side, to pass the cards between.
            inset, bend = (CARD_WIDTH / 2, 0) if row == source_row + 1 else (CARD_WIDTH, GAP)
            path = (
                f"M{left + inset} {top}C{left + inset + bend} {top + GAP} {x + inset + bend} {y - GAP} {x + inset} {y}"
            )
            edges.append(f'<path d="{path}" fill="none" stroke="currentColor" opacity=".5"/>')
        look = f'rx="{6 if inputs else 18}" fill="{ACCENT}" fill-opacity=".12" stroke="{ACCENT}"'
        cards += [
            f'<rect x="{x}" y="{y}" width="{CARD_WIDTH}" height="{CARD_HEIGHT}" {look}/>',
            _label(x + CARD_WIDTH / 2, y + 15, title),
            _label(x + CARD_WIDTH / 2, y + 29, _type_text(outputs[0]) if outputs else ""),
        ]
    picture = _svg(
        max(filled.values(), default=0) * (CARD_WIDTH + GAP), len(filled) * (CARD_HEIGHT + GAP), edges + cards
    )
    cut = [f"The first {len(shown)} of {len(subgraph.operators)} operators."] if shown != subgraph.operators else []
    return picture + paragraphs(cut)


def error_chart(tensors: Sequence[dict[str, Any]]) -> str:
    """A bar for each compared tensor, as high as its SQNR."""
    if not tensors:
        return ""
    top, step = 120, min(24, 640 / len(tensors))
    parts = [_label(48, top - decibels + 14, f"{decibels} dB", "end") for decibels in (0, 40, 80, top)]
    for i, tensor in enumerate(tensors):
        height = min(max(tensor["sqnr_db"] or 0, 1), top)
        box = f'x="{56 + i * step}" y="{top + 10 - height}" width="{step * 0.8}" height="{height}" fill="{ACCENT}"'
        parts.append(f"<rect {box}><title>{escape(str(tensor['b']))}</title></rect>")
    return _svg(700, top + 34, [*parts, _label(56, top + 28, "SQNR, layer by layer", "start")])


def confusion_matrix(cells: Sequence[dict[str, int]]) -> str:
    """True classes run down and predicted ones across. Of many, the most confused are shown."""
    counts: dict[tuple[int, int], int] = defaultdict(
        int, {(cell["truth"], cell["predicted"]): cell["count"] for cell in cells}
    )
    ranked = sorted(counts, key=lambda pair: (pair[0] == pair[1], -counts[pair]))
    classes = sorted(list(dict.fromkeys(each for pair in ranked for each in pair))[:MOST_CLASSES])
    side, largest, parts = 28, max(counts.values(), default=1), []
    for row, truth in enumerate(classes, 1):
        parts += [_label(side / 2, (row + 0.65) * side, str(truth)), _label((row + 0.5) * side, 18, str(truth))]
        for column, predicted in enumerate(classes, 1):
            count = counts[truth, predicted]
            look = f'fill="{ACCENT}" fill-opacity="{0.05 + 0.75 * count / largest:.2f}"'
            parts.append(f'<rect x="{column * side}" y="{row * side}" width="{side - 1}" height="{side - 1}" {look}/>')
            parts.append(_label((column + 0.5) * side, (row + 0.65) * side, str(count or "")))
    return _svg((len(classes) + 1) * side, (len(classes) + 1) * side, parts) if classes else ""
