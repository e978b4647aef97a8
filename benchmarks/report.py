"""The table of kernels, and its chart: python -m benchmarks.report [FIGURES]

FIGURES is a file from `benchmarks.kernels --json`. With it, the table in docs/performance.md is written anew.
The chart is drawn from that table, with matplotlib.
"""

import json
import re
import sys
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
PAGE, CHART = DOCS / "performance.md", DOCS / "pictures" / "kernels.svg"
PEERS = ("CV-CUDA", "NPP", "cuCIM", "CuPy")
COLUMNS = ("Work", "Busy", "Call", *PEERS, "Best peer / busy")
TABLE = re.compile(r"^\| Work \| Busy \|.*?(?=\n\n)", re.MULTILINE | re.DOTALL)
#: The rows that the chart shows.
CHARTED = re.compile(
    r"median (3|5|9|15) (uint8|float32)|laplace (uint8 to int16|float32)|(label|measure) (blobs|noise)"
)


def figure(number):
    return "" if number is None else f"{number:,.0f}" if number >= 100 else f"{number:.1f}"


def table(rows):
    lines = [COLUMNS, ["---"] * len(COLUMNS)]
    for title, row in rows.items():
        busy, peers = row["busy us"], [row[name] for name in PEERS if name in row]
        lead = min(peers) / busy if peers else None
        numbers = busy, row["call us"], *map(row.get, PEERS), lead
        lines.append([title, *map(figure, numbers)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def draw(text):
    rows = [dict(zip(COLUMNS, line[2:-2].split(" | "), strict=True)) for line in text.splitlines()]
    rows = [row for row in rows if CHARTED.fullmatch(row["Work"]) and row["Best peer / busy"]]
    chart = Figure(figsize=(8, 0.8 + 0.28 * len(rows)), layout="constrained")
    axes = chart.subplots()
    leads = [float(row["Best peer / busy"]) for row in rows]
    bars = axes.barh([row["Work"] for row in rows], leads, color="#2a7ab9")
    axes.bar_label(
        bars, [f"{lead:g} times, {row['Busy']} µs" for lead, row in zip(leads, rows, strict=True)], padding=4
    )
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(
        xlim=(0, 1.3 * max(leads)),
        xlabel="Speed over the best NVIDIA library that was timed; H100, 3840x2160",
    )
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "gpuimg"}):
        chart.savefig(CHART, metadata={"Date": None, "Creator": None})


def main(figures=None):
    page = PAGE.read_text()
    if figures:
        page = TABLE.sub(table(json.loads(Path(figures).read_text())), page)
        PAGE.write_text(page)
    draw(TABLE.search(page)[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
