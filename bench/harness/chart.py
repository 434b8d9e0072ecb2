"""A report as an SVG chart: a panel for each table, with a bar a figure and a tick a target."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .figures import Figure, Report, Table, shown
from .report import summary

WIDTH, MARGIN, BARS_LEFT, BARS_WIDTH, LINE = 980, 16, 430, 420, 16
COLOURS = ("#1f6fb2", "#8c8c8c", "#c9a227", "#5aa469")
MISSED = "#c62828"
NOT_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


class Canvas:
    def __init__(self) -> None:
        self.root = Element("svg", xmlns="http://www.w3.org/2000/svg")
        self.root.set("style", "font: 12px sans-serif")
        SubElement(self.root, "rect", width="100%", height="100%", fill="white")
        self.y = MARGIN

    def text(self, x: float, words: str, style: str = "") -> None:
        text = SubElement(self.root, "text", x=f"{x:.1f}", y=str(self.y + 12), style=style)
        text.text = NOT_XML.sub(" ", words)

    def box(self, kind: str, x: float, width: float, colour: str, inset: int = 2) -> None:
        place = {"x": x, "y": self.y + inset, "width": width, "height": LINE - 2 * inset}
        shape = {name: f"{value:.1f}" for name, value in place.items()}
        SubElement(self.root, "rect", {"class": kind, "fill": colour, **shape})

    def line(self, words: str, style: str = "") -> None:
        self.text(MARGIN, words, style)
        self.y += LINE

    def finish(self) -> str:
        height = self.y + MARGIN
        self.root.attrib.update(width=str(WIDTH), height=str(height))
        self.root.set("viewBox", f"0 0 {WIDTH} {height}")
        indent(self.root)
        return tostring(self.root, encoding="unicode") + "\n"


def reach(figure: Figure) -> float:
    return max(figure.value or 0, figure.target.bound if figure.target else 0)


def draw_figure(canvas: Canvas, figure: Figure, colour: str, scale: float) -> None:
    if figure.value is not None:
        canvas.box("bar", BARS_LEFT, figure.value * scale, colour)
    if figure.target:
        canvas.box("target", BARS_LEFT + figure.target.bound * scale - 1, 2, "black", inset=0)
    x = BARS_LEFT + reach(figure) * scale + 6
    if figure.met is False:
        canvas.text(x, shown(figure) + ", missed", f"fill: {MISSED}; font-weight: bold")
    else:
        canvas.text(x, shown(figure))
    canvas.y += LINE


def draw_table(canvas: Canvas, table: Table) -> None:
    charted = [column for column in table.charted if column in table.columns]
    colours = dict(zip(charted, COLOURS, strict=False))
    rows = {
        name: [(c, row[c]) for c in colours if row.get(c, Figure()) != Figure()]
        for name, row in table.rows.items()
    }
    if not any(rows.values()):
        return
    scale = BARS_WIDTH / (max(reach(figure) for row in rows.values() for _, figure in row) or 1)
    canvas.y += LINE
    canvas.line(table.title, "font-weight: bold")
    x = BARS_LEFT
    for column, colour in colours.items():
        canvas.box("key", x, 12, colour)
        canvas.text(x + 16, column)
        x += 32 + 7 * len(column)
    canvas.y += LINE + 4
    for name, row in rows.items():
        if row:
            canvas.text(BARS_LEFT - 8, name, "text-anchor: end")
            for column, figure in row:
                draw_figure(canvas, figure, colours[column], scale)
            canvas.y += 4


def as_svg(report: Report) -> str:
    canvas = Canvas()
    canvas.line(f"{summary(report)} A black tick is a target.", "font-weight: bold")
    for name, fact in report.machine.items():
        canvas.line(f"{name}: {fact}")
    for note in report.notes:
        canvas.line(note)
    for table in report.tables:
        draw_table(canvas, table)
    return canvas.finish()
