"""A report as Markdown, aligned so that it reads well in a terminal, and as JSON."""

import json
import re
from collections.abc import Sequence

from .figures import Figure, Report, Table, number, shown


def escape(text: str) -> str:
    return re.sub(r"([\\|*`<\[])", r"\\\1", re.sub(r"[\0- \x7f]+", " ", text))


def grid(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def value_cell(figure: Figure, with_quartiles: bool) -> str:
    text = shown(figure)
    if figure.quartiles and with_quartiles:
        text += " ({} to {})".format(*map(number, figure.quartiles))
    return text


def target_cell(figure: Figure) -> str:
    if figure.target is None:
        return ""
    text = f"{'≥' if figure.target.is_floor else '≤'} {number(figure.target.bound)}"
    return text + " **missed**" if figure.met is False else text


def table_markdown(table: Table) -> str:
    columns = [[escape(name) for name in (table.subject, *table.rows)]]
    for name in table.columns:
        figures = [row.get(name, Figure()) for row in table.rows.values()]
        columns.append([escape(name), *(value_cell(f, name in table.charted) for f in figures)])
        if any(figure.target for figure in figures):
            columns.append(["Target", *map(target_cell, figures)])
    body = [grid(list(zip(*columns, strict=True)))] if table.rows else []
    return "\n\n".join([f"### {escape(table.title)}", *body, *map(escape, table.notes)]) + "\n"


def machine_markdown(report: Report) -> str:
    facts = [[escape(name), escape(fact)] for name, fact in report.machine.items()]
    return "\n\n".join([grid([["Measured with", ""], *facts]), *map(escape, report.notes)]) + "\n"


def summary(report: Report) -> str:
    text = f"Targets: {report.count(True)} met, {report.count(False)} missed"
    if report.count(None):
        text += f", {report.count(None)} not measured"
    if report.failures:
        text += ". Sections that failed: " + ", ".join(report.failures)
    return text + "."


def as_markdown(report: Report) -> str:
    parts = [machine_markdown(report), *map(table_markdown, report.tables), summary(report)]
    return "\n".join(parts) + "\n"


def figure_json(figure: Figure) -> dict[str, object]:
    fields: dict[str, object] = {"value": figure.value}
    if figure.quartiles:
        fields["quartiles"] = figure.quartiles
    if figure.target:
        fields["at_least" if figure.target.is_floor else "at_most"] = figure.target.bound
        fields["met"] = figure.met
    return fields


def table_json(table: Table) -> dict[str, object]:
    rows = {
        name: {column: figure_json(figure) for column, figure in row.items()}
        for name, row in table.rows.items()
    }
    return {"title": table.title, "rows": rows, "notes": table.notes}


def as_json(report: Report) -> str:
    whole = {
        "machine": report.machine,
        "notes": report.notes,
        "sections": {name: list(map(table_json, each)) for name, each in report.sections.items()},
        "failures": report.failures,
        "targets": {
            "met": report.count(True),
            "missed": report.count(False),
            "not_measured": report.count(None),
        },
    }
    return json.dumps(whole, indent=2, allow_nan=False) + "\n"
