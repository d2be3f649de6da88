"""Puts the figures of tools/bench --json into docs/performance.md, and draws its chart."""

import argparse
import html
import json
import math
from pathlib import Path

import report

DOCS = Path(__file__).parents[2] / "docs"
LABELS, BARS, ROW = 320, 400, 20  # in pixels


def chart(speedups: dict[str, float]) -> str:
    """The scale is logarithmic, and starts at half of NPP's speed."""
    unit = BARS / math.log2(2 * max(speedups.values()))
    height = ROW * (len(speedups) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LABELS + BARS + 60}" height="{height}"'
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for line, (name, ratio) in enumerate(sorted(speedups.items(), key=lambda item: -item[1]), 1):
        y, length = ROW * line, max(math.log2(2 * ratio), 0) * unit
        parts += [
            f'<text x="{LABELS - 8}" y="{y + 11}" text-anchor="end">{html.escape(name)}</text>',
            f'<rect x="{LABELS}" y="{y}" width="{length:.0f}" height="14" fill="#3b7dbd"/>',
            f'<text x="{LABELS + length + 6:.0f}" y="{y + 11}">{ratio:.1f}×</text>',
        ]
    even = f"{LABELS + unit:.0f}"
    parts += [
        f'<path d="M{even} {ROW - 3}V{height - ROW}" stroke="black" stroke-dasharray="3"/>',
        f'<text x="{even}" y="{ROW - 6}" text-anchor="middle">NPP</text>',
    ]
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, metavar="JSON")
    runs = [json.loads(path.read_text()) for path in parser.parse_args().runs]

    page = (DOCS / "performance.md").read_text()
    for part, section in report.SECTIONS.items():
        if text := "\n\n".join(section(run) for run in runs if run.get(part)):
            before, start, rest = page.partition(f"<!-- {part} -->\n")
            if start:
                page = f"{before}{start}{text}\n{rest[rest.index('<!-- end -->') :]}"
    (DOCS / "performance.md").write_text(page)
    for run in runs:
        if run.get("kernels"):
            (DOCS / "performance.svg").write_text(chart(report.speedups(run)))


if __name__ == "__main__":
    main()
