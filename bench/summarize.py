"""Turns gpu_bench's JSON into the tables and the chart of docs/performance.md."""

import argparse
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

BACK_ENDS = {"vulkan": "Halide Vulkan", "cuda": "Halide CUDA", "lanewise": "Lanewise"}
COLORS = {"vulkan": "#a0a0a0", "cuda": "#e69f00", "lanewise": "#0072b2"}
STREAMING = {
    "scale": "scale (float32)",
    "brighten": "brighten (uint8)",
    "blur": "blur 3x3 (uint8)",
    "gray": "RGB to gray (uint8)",
}
EVERYDAY = {
    "sobel": "Sobel filter (uint8)",
    "halve": "halve the size (uint8)",
    "blend": "blend two images (uint8)",
    "levels": "levels (uint8)",
    "laplace": "Laplace filter (float32)",
}
HEADLINES = [
    *((workload, "fixed", title) for workload, title in STREAMING.items()),
    ("matmul", "fixed", "matmul (float32)"),
    ("chain", "fixed", "chain of 32 small kernels"),
    ("scale", "round_trip", "scale, copied in and out"),
]


@dataclass(frozen=True)
class Row:
    workload: str
    setting: str
    back_end: str
    width: int
    call_ms: float
    device_ms: float | None
    gb_per_s: float


class Report:
    """The rows that ran and gave the right output."""

    def __init__(self, text: str) -> None:
        report = json.loads(text)
        self.machine = f"{report['card']}, {report['driver']}, {report['size']} size"
        self.rows = [
            Row(
                row["workload"],
                row["setting"],
                row["back_end"],
                row["width"],
                row["call_ms"]["median"],
                row["device_ms"] and row["device_ms"]["median"],
                row["gb_per_s"],
            )
            for row in report["rows"]
            if row["call_ms"]
        ]
        self.failures = [
            "{workload}/{setting}/{back_end}/x{width}: {error}".format(**row)
            for row in report["rows"]
            if row["error"]
        ]

    def best(
        self, workload: str, setting: str, back_end: str = "lanewise", width: int | None = None
    ) -> Row | None:
        matches = (
            row
            for row in self.rows
            if (row.workload, row.setting, row.back_end) == (workload, setting, back_end)
            and width in (None, row.width)
        )
        return min(matches, key=lambda row: row.call_ms, default=None)


def figure(value: float | None) -> str:
    """Three significant digits."""
    if value is None:
        return ""
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def time_and_width(row: Row | None) -> str:
    return f"{figure(row.call_ms)} (x{row.width})" if row else ""


def ratio(row: Row | None, base: Row | None) -> str:
    return f"{row.call_ms / base.call_ms:.2f}" if row and base else ""


def table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    """Leaves out lines with no figures."""
    rule = ["---", *["---:"] * (len(header) - 1)]
    filled = [line for line in lines if any(line[1:])]
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, rule, *filled])


def everyday_table(report: Report) -> str:
    lines = []
    for workload, title in EVERYDAY.items():
        cuda, ours = (report.best(workload, "plain", name, 1) for name in ("cuda", "lanewise"))
        by_hand = next((r for r in report.rows if r.workload == workload and r.width > 1), None)
        times = [figure(row.call_ms if row else None) for row in (cuda, ours)]
        lines.append([title, *times, ratio(ours, cuda), time_and_width(by_hand)])
    return table(["ms a call", "Halide CUDA", "Lanewise", "over CUDA", "vectorized by hand"], lines)


def headline_table(report: Report) -> str:
    lines = []
    for workload, setting, title in HEADLINES:
        best = {back_end: report.best(workload, setting, back_end) for back_end in BACK_ENDS}
        ours = best["lanewise"]
        device = figure(ours.device_ms if ours else None)
        lines.append(
            [title, *map(time_and_width, best.values()), device, ratio(ours, best["cuda"])]
        )
    return table(["ms a call", *BACK_ENDS.values(), "on the device", "over CUDA"], lines)


def width_table(report: Report) -> str:
    widths = sorted({row.width for row in report.rows})
    lines = []
    for workload, title in STREAMING.items():
        for back_end in ("cuda", "lanewise"):
            rows = [report.best(workload, "fixed", back_end, width) for width in widths]
            times = [figure(row.call_ms if row else None) for row in rows]
            lines.append([f"{title}, {BACK_ENDS[back_end]}", *times])
    return table(["ms a call", *(f"x{width}" for width in widths)], lines)


def shape_table(report: Report) -> str:
    settings = {"plain": "plain ImageParam", "odd_stride": "odd stride", "crop": "crop at 1"}
    lines = []
    for workload, title in STREAMING.items():
        fixed = report.best(workload, "fixed")
        lines.append([title, *(ratio(report.best(workload, key), fixed) for key in settings)])
    return table(["time over constant sizes", *settings.values()], lines)


def check_table(report: Report) -> str:
    lines = []
    for checked in (row for row in report.rows if row.setting == "checked"):
        if plain := report.best(checked.workload, "fixed", width=checked.width):
            times = (plain.device_ms, checked.device_ms, plain.call_ms, checked.call_ms)
            lines.append([f"{checked.workload}, x{checked.width}", *map(figure, times)])
    return table(["ms", "on the device", "with a check", "a call", "with a check"], lines)


def markdown(report: Report) -> str:
    ceilings = [
        f"A device copy through {BACK_ENDS[row.back_end]} takes {figure(row.call_ms)} ms: "
        f"{figure(row.gb_per_s)} GB/s, read and written."
        for row in report.rows
        if row.workload == "copy"
    ]
    makers = (everyday_table, headline_table, width_table, shape_table, check_table)
    tables = [make(report) for make in makers]
    failures = [f"Failed: {failure}" for failure in report.failures]
    return "\n\n".join([report.machine, *tables, *ceilings, *failures])


class Drawing:
    def __init__(self, width: int, height: int) -> None:
        self.root = ElementTree.Element(
            "svg",
            {"font-family": "sans-serif", "font-size": "13", "viewBox": f"0 0 {width} {height}"},
            xmlns="http://www.w3.org/2000/svg",
            width=str(width),
        )
        self.box(0, 0, width, height, "white")

    def box(self, x: float, y: float, width: float, height: float, fill: str) -> None:
        sizes = {"x": x, "y": y, "width": width, "height": height}
        attributes = {name: f"{size:.1f}" for name, size in sizes.items()}
        ElementTree.SubElement(self.root, "rect", attributes, fill=fill)

    def text(self, x: float, y: float, text: str) -> None:
        ElementTree.SubElement(self.root, "text", x=f"{x:.1f}", y=f"{y:.1f}").text = text

    def svg(self) -> str:
        ElementTree.indent(self.root)
        return ElementTree.tostring(self.root, encoding="unicode") + "\n"


def chart(report: Report) -> str:
    """Bars of speed, each workload's scaled to its fastest back end."""
    left, top, longest, bar, gap = 190, 66, 440, 16, 14
    groups: dict[str, list[Row]] = {}
    for workload, setting, title in HEADLINES:
        if rows := [row for key in BACK_ENDS if (row := report.best(workload, setting, key))]:
            groups[title] = rows

    drawing = Drawing(720, top + sum(bar * len(rows) + gap for rows in groups.values()))
    drawing.text(10, 20, f"Speed at the best width (longer is faster). {report.machine}")
    for index, (back_end, name) in enumerate(BACK_ENDS.items()):
        drawing.box(left + 140 * index, 36, 12, 12, COLORS[back_end])
        drawing.text(left + 140 * index + 18, 47, name)
    y = top
    for title, rows in groups.items():
        drawing.text(10, y + bar * len(rows) / 2 + 4, title)
        fastest = min(row.call_ms for row in rows)
        for row in rows:
            length = longest * fastest / row.call_ms
            drawing.box(left, y, length, bar - 2, COLORS[row.back_end])
            drawing.text(left + length + 6, y + bar - 4, f"{figure(row.call_ms)} ms")
            y += bar
        y += gap
    return drawing.svg()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path, help="the file that gpu_bench --json wrote")
    parser.add_argument("--chart", type=Path, help="write an SVG chart to this file")
    arguments = parser.parse_args()
    try:
        report = Report(arguments.json.read_text(encoding="utf-8"))
        if arguments.chart:
            arguments.chart.write_text(chart(report), encoding="utf-8")
    except OSError as error:
        parser.error(str(error))
    except (ValueError, KeyError, TypeError) as error:
        parser.error(f"{arguments.json} is not from gpu_bench: {error!r}")
    print(markdown(report))


if __name__ == "__main__":
    main()
