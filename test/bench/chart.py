"""Draws the rows that have a target as an SVG bar chart, each row on a scale of its own."""

from html import escape

from bench.contestants import DEFAULT, HAWSER, TUNED
from bench.report import CONTESTANTS, number
from bench.samples import Samples
from bench.targets import SIDE_BY_SIDE

_COLOURS = {DEFAULT: "#b6bec8", TUNED: "#6e7781", HAWSER: "#0969da"}
_WIDTH, _BAR_LEFT, _BAR_WIDTH, _BAR_HEIGHT, _GAP, _TOP = 760, 310, 390, 13, 12, 44


def _text(x: float, y: float, text: str, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{more}>{escape(text)}</text>'


def _bar(x: float, y: float, width: float, colour: str) -> str:
    size = f'width="{max(width, 1):.1f}" height="{_BAR_HEIGHT - 2}"'
    return f'<rect x="{x:.0f}" y="{y:.0f}" {size} fill="{colour}"/>'


def draw(samples: Samples) -> str:
    parts = [_text(_BAR_LEFT - 12, 24, "Medians; shorter is better", ' text-anchor="end"')]
    for x, (name, colour) in zip((0, 110, 260), _COLOURS.items(), strict=True):
        parts.append(_bar(_BAR_LEFT + x, 14, 11, colour))
        parts.append(_text(_BAR_LEFT + x + 16, 24, CONTESTANTS[name]))
    y = _TOP
    for row in SIDE_BY_SIDE:
        if not row.targets or row.figure not in samples.values:
            continue
        medians = {name: samples.median(row.figure, name) for name in _COLOURS}
        parts.append(_text(_BAR_LEFT - 12, y + 1.8 * _BAR_HEIGHT, row.title, ' text-anchor="end"'))
        for name, median in medians.items():
            width = _BAR_WIDTH * median / max(medians.values())
            parts.append(_bar(_BAR_LEFT, y, width, _COLOURS[name]))
            parts.append(_text(_BAR_LEFT + width + 6, y + 10, number(median), ' font-size="11"'))
            y += _BAR_HEIGHT
        y += _GAP
    style = 'font-family="sans-serif" font-size="12" fill="#1f2328"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y}" {style}>'
    return "\n".join([head, '<rect width="100%" height="100%" fill="#fff"/>', *parts, "</svg>\n"])
