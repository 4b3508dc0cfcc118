"""Draw the README's chart from the table of `make bench` on the performance page."""

from __future__ import annotations

import math
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
WIDTH, LEFT, TOP, ROW = 800, 350, 46, 17
PIXELS_PER_DECADE = 150
STYLE = """text { font: 12px sans-serif; fill: #24292f } line { stroke: #d0d7de }
.faster { fill: #2f81f7 } .slower { fill: #cf222e } .end { text-anchor: end } .middle { text-anchor: middle }"""


def read_ratios() -> list[tuple[float, str]]:
    section = (DOCS / "performance.md").read_text().split("\n## ")[1]
    rows = re.findall(r"^\| (.+?) \| \w+ \| [\d,. /]+ \| ([\d.]+) \|", section, re.MULTILINE)
    return sorted(((float(ratio), title) for title, ratio in rows), reverse=True)


def draw(ratios: list[tuple[float, str]]) -> str:
    def x_of(ratio: float) -> float:
        return round(LEFT + PIXELS_PER_DECADE * math.log10(ratio), 1)

    bottom = TOP + ROW * len(ratios)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 10}">',
        f'<style>{STYLE}</style><rect width="100%" height="100%" fill="white"/>',
        f'<text x="{WIDTH // 2}" y="16" class="middle">Times as fast as the faster of deltalake and Polars</text>',
    ]
    for tick in (1, 3, 10, 30, 100):
        parts.append(f'<line x1="{x_of(tick)}" x2="{x_of(tick)}" y1="{TOP - 4}" y2="{bottom}"/>')
        parts.append(f'<text x="{x_of(tick)}" y="{TOP - 8}" class="middle">{tick}</text>')
    for row, (ratio, title) in enumerate(ratios):
        y, (start, end) = TOP + ROW * row, sorted([x_of(1), x_of(ratio)])
        kind = "faster" if ratio >= 1 else "slower"
        parts.append(f'<text x="{LEFT - 16}" y="{y + 11}" class="end">{title}</text>')
        parts.append(
            f'<rect x="{start}" y="{y}" width="{end - start:.1f}" height="13" class="{kind}"/>'
        )
        parts.append(f'<text x="{end + 4:.1f}" y="{y + 11}">{ratio:.1f}</text>')
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "benchmark.svg").write_text(draw(read_ratios()))
