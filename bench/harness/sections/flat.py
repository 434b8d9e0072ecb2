"""Whether an operation costs more when there is ten times as much of something."""

from dataclasses import dataclass

from ..callgrind import BATCH, count
from ..figures import Figure, Table, at_most
from ..process import side_by_side
from ..workshop import WHERRY, Workshop
from .warm import MODES, with_cases

NAMES = {mode: name for mode, (name, _) in MODES.items()} | {
    "units": MODES["inorder"][0],
    "fan": "Out of order, all after one event",
    "reader": "One read-only accessor",
}
SUBMITS = ("inorder", "ooo", "fan", "buffer", "reader")


@dataclass(frozen=True)
class Growth:
    what: str
    options: str  # of submit.cpp, with {} for the amount
    few: int
    modes: tuple[str, ...]
    times: int = 10
    everything: bool = False  # the waits and the worker threads count too


GROWTHS = (
    Growth("kernels in turn", "kernels={}", 10, ("units",)),
    Growth("kernels registered", "list=1", 10, ("units",), times=1000),
    Growth("contexts in turn", "contexts={}", 2, ("inorder", "ooo", "buffer", "alloc")),
    Growth("busy queues", "queues={0} unfinished={0}", 10, ("inorder", "buffer", "alloc")),
    Growth("live allocations", "allocations={}", 1000, ("inorder", "alloc")),
    Growth("buffers in turn", "buffers={}", 100, ("buffer", "reader")),
    Growth("unfinished commands", "unfinished={}", 1000, (*SUBMITS, "alloc")),
    Growth("behind a host task", "unfinished={} gate=1", 1000, (*SUBMITS, "alloc")),
    Growth("parked, to their end", "unfinished={} gate=1", 1000, SUBMITS, everything=True),
)

# What a real plugin adds. One process runs them all, as a driver is slow to start under valgrind.
ON_DRIVER = (
    Growth("live allocations", "allocations={}", 100, ("inorder",)),
    Growth("buffers in turn", "buffers={}", 100, ("buffer",)),
    Growth("commands with no wait", "unfinished={}", 200, ("inorder", "ooo")),
)


def count_on_null(shop: Workshop, growth: Growth, mode: str, amount: int) -> float:
    program = shop.program(WHERRY, "submit", units=amount // 10 if mode == "units" else 0)
    backlog = "unfinished" in growth.options
    batches = 2 if growth.everything else 5 if backlog else 20
    case = f"{mode} {growth.options.format(amount)}"
    command = with_cases(shop.on_null(program, lazy=backlog), [case], batches)
    operations = batches * (BATCH + amount if growth.everything else BATCH)
    return count(command, [operations], growth.everything)[0].total


def count_on_driver(shop: Workshop, points: list[tuple[Growth, str, int]]) -> list[float]:
    cases = [f"{mode} {growth.options.format(amount)}" for growth, mode, amount in points]
    command = with_cases(shop.on_driver(shop.program(WHERRY, "submit")), cases, 5)
    return [cost.own for cost in count(command, [5 * BATCH] * len(cases))]


def points_of(growths: tuple[Growth, ...], quick: bool) -> list[tuple[Growth, str, int]]:
    """In pairs: with few, and with many."""
    return [
        (growth, mode, amount)
        for growth in growths
        for mode in (growth.modes[:1] if quick else growth.modes)
        for amount in (growth.few, growth.few * growth.times)
    ]


def table_of(title: str, points: list[tuple[Growth, str, int]], costs: list[float]) -> Table:
    table = Table(title, "From few to many: operation", ["Ratio"])
    for (growth, mode, many), less, more in zip(points[1::2], costs[::2], costs[1::2], strict=True):
        table.rows[f"{growth.few:,} to {many:,} {growth.what}: {NAMES[mode].lower()}"] = {
            "Few": Figure(less),
            "Many": Figure(more),
            "Ratio": Figure(more / less, target=at_most(1.1)),
        }
    return table


def growth(shop: Workshop) -> list[Table]:
    """instructions with ten times the kernels, contexts, allocations, buffers or commands"""
    points = points_of(GROWTHS, shop.quick)
    costs = side_by_side(lambda point: count_on_null(shop, *point), points)
    tables = [table_of("Instructions as a program grows, on the null plugin", points, costs)]
    if not shop.quick:
        points = points_of(ON_DRIVER, quick=False)
        costs = count_on_driver(shop, points)
        tables.append(table_of("Own instructions as a program grows, on the driver", points, costs))
    return tables
