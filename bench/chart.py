"""Draws the speedups that the benchmark's parts have recorded, as bars on a logarithmic scale.

usage: chart.py [OUT.svg]

Each part records its own beside the command, so the chart has the latest of each. It goes there by default.
"""

import json
import math
import sys
from html import escape
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support import tools

RECORD = tools.SPRY.parent / "speedups.json"
WIDTH, LABELS, MARGIN, ROW = 760, 330, 50, 26
TICKS = (0.5, 1, 2, 5, 10, 20, 50, 100, 200)


def recorded() -> dict[str, float]:
    return dict(json.loads(RECORD.read_text())) if RECORD.exists() else {}


def record(label: str, speedup: float) -> None:
    RECORD.write_text(json.dumps(recorded() | {label: speedup}))


def position(speedup: float) -> float:
    within = min(max(speedup, TICKS[0]), TICKS[-1])
    return LABELS + (WIDTH - LABELS - MARGIN) * math.log(within / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def draw(speedups: dict[str, float]) -> str:
    bottom = ROW * (len(speedups) + 1) + ROW // 2
    shapes = [text(position(1), ROW - 6, "start", "Times faster than the peer")]
    for tick in TICKS:
        colour = "#333" if tick == 1 else "#ddd"
        shapes.append(f'<path d="M{position(tick):.0f} {ROW}V{bottom}" stroke="{colour}"/>')
        shapes.append(text(position(tick), bottom + 16, "middle", f"{tick:g}"))
    for row, (label, speedup) in enumerate(sorted(speedups.items(), key=lambda pair: -pair[1]), 1):
        top = ROW * row + 10
        left, right = sorted((position(1), position(speedup)))
        colour = "#2a7ab0" if speedup >= 1 else "#c8642d"
        shapes.append(
            f'<rect x="{left:.0f}" y="{top}" width="{right - left:.0f}" height="17" fill="{colour}"/>'
        )
        shapes.append(text(LABELS - 10, top + 13, "end", label))
        shapes.append(text(right + 6, top + 13, "start", f"{speedup:.{0 if speedup >= 10 else 1}f}"))
    size = f'width="{WIDTH}" height="{bottom + ROW}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])


def main() -> int:
    if not (speedups := recorded()):
        print("No speedup is recorded, so there is no chart.")
        return 0
    output = Path(sys.argv[1]) if len(sys.argv) > 1 else RECORD.with_name("chart.svg")
    output.write_text(draw(speedups))
    print(f"\nThe chart is {output}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
