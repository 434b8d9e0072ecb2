"""What a run yields: tables of figures, some of which have targets."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Target:
    bound: float
    is_floor: bool = False

    def holds(self, value: float) -> bool:
        return value >= self.bound if self.is_floor else value <= self.bound


def at_most(bound: float) -> Target:
    return Target(bound)


def at_least(bound: float) -> Target:
    return Target(bound, is_floor=True)


@dataclass(frozen=True)
class Figure:
    value: float | None = None  # None if it could not be measured
    quartiles: tuple[float, float] | None = None  # of the rounds, if it is their median
    target: Target | None = None

    @property
    def met(self) -> bool | None:
        if self.target is None or self.value is None:
            return None
        return self.target.holds(self.value)


def median(samples: Sequence[float], target: Target | None = None) -> Figure:
    if not samples:
        return Figure(target=target)
    if len(samples) < 3:
        return Figure(statistics.median(samples), target=target)
    low, middle, high = statistics.quantiles(samples, method="inclusive")
    return Figure(middle, (low, high), target)


def median_of(rounds: int) -> str:
    return f"median of {rounds} rounds" if rounds > 1 else "one round"


def ratio(over: Sequence[float], under: Sequence[float], target: Target | None = None) -> Figure:
    """The median of each round's own ratio, which a machine that drifts leaves alone."""
    if not over or not under:
        return Figure(target=target)
    return median([a / b for a, b in zip(over, under, strict=True)], target)


@dataclass
class Table:
    title: str
    subject: str  # the heading of the rows' names
    charted: Sequence[str]  # the columns that get bars, all of one unit
    rows: dict[str, dict[str, Figure]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        """Those with a value or a target in some row."""
        cells = [cell for row in self.rows.values() for cell in row.items()]
        used = {column for column, figure in cells if figure != Figure()}
        return [column for column in dict(cells) if column in used]


@dataclass
class Report:
    machine: dict[str, str]
    notes: list[str] = field(default_factory=list)
    sections: dict[str, list[Table]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # why a section has no tables

    @property
    def tables(self) -> list[Table]:
        return [table for tables in self.sections.values() for table in tables]

    def count(self, met: bool | None) -> int:
        """Of the targets that were met, that were missed, or (None) that have no figure."""
        figures = [f for table in self.tables for row in table.rows.values() for f in row.values()]
        return sum(figure.target is not None and figure.met is met for figure in figures)


def number(value: float) -> str:
    """Three digits, and never an exponent."""
    if abs(value) >= 100 or value == int(value):
        return f"{value:,.0f}"
    return f"{value:.{1 if abs(value) >= 10 else 2 if abs(value) >= 0.1 else 3}f}"


def shown(figure: Figure) -> str:
    """With more digits if rounding would make a miss look like the target."""
    if figure.value is None:
        return "not measured" if figure.target else ""
    text, digits = number(figure.value), 1
    while figure.target and figure.target.holds(float(text.replace(",", ""))) != figure.met:
        text, digits = f"{figure.value:,.{digits}f}", digits + 1
    return text
