"""The cost of a warm operation."""

from collections.abc import Sequence

from ..callgrind import BATCH, Cost, count
from ..figures import Figure, Table, at_most, median, median_of, ratio
from ..process import Command, race, side_by_side
from ..workshop import DPCPP, RAW, WHERRY, Workshop

# The modes of submit.cpp, and the most instructions that each may take.
MODES = {
    "inorder": ("In-order submit", 400),
    "handler": ("Through a handler", 500),
    "ooo": ("Out of order, one dependency", 700),
    "buffer": ("One buffer accessor", 1200),
    "alloc": ("Allocate and free", 400),
    "roundtrip": ("Submit and wait", None),
}
TARGETED = [mode for mode, (_, limit) in MODES.items() if limit]
TWINNED = [mode for mode in MODES if mode != "handler"]
ALTERNATING = "kernels=8 contexts=2"
BATCHES = 20


def with_cases(program: Command, cases: Sequence[str], batches: int) -> Command:
    return program.plus(*" ".join(f"{case} batches={batches}" for case in cases).split())


def own_table(title: str, costs: dict[str, dict[str, Cost]], suffix: str) -> Table:
    table = Table(title, "Operation", (WHERRY, DPCPP))
    for mode, (name, limit) in MODES.items():
        row = {}
        for maker in (WHERRY, DPCPP):
            if cost := costs.get(maker, {}).get(mode + suffix):
                targets = (at_most(limit), at_most(0)) if limit and maker == WHERRY else (None,) * 2
                row[maker] = Figure(cost.total if mode == "alloc" else cost.own, None, targets[0])
                row[f"{maker}, allocations"] = Figure(cost.allocations, None, targets[1])
        if row:
            table.rows[name + (", driver included" if mode == "alloc" else "")] = row
    return table


def instructions(shop: Workshop) -> list[Table]:
    """instructions and allocations of a warm SYCL operation"""
    alternating = [f"{mode} {ALTERNATING}" for mode in TARGETED]
    cases = {WHERRY: [*MODES, *alternating], RAW: TWINNED}
    if shop.dpcpp:
        cases = {DPCPP: list(MODES) if shop.quick else cases[WHERRY], **cases}

    def measure(maker: str) -> dict[str, Cost]:
        program = shop.on_driver(shop.program(maker, "submit"))
        command = with_cases(program, cases[maker], BATCHES)
        costs = count(command, [BATCHES * BATCH] * len(cases[maker]))
        return dict(zip(cases[maker], costs, strict=True))

    costs = dict(zip(cases, side_by_side(measure, cases), strict=True))
    whole = Table("Instructions with the driver's", "Operation", (WHERRY, DPCPP, RAW))
    for mode in TWINNED:
        totals = {maker: costs[maker][mode].total for maker in whole.charted if maker in costs}
        row = whole.rows[MODES[mode][0]] = {maker: Figure(each) for maker, each in totals.items()}
        target = at_most(1.03) if mode == "inorder" else None
        row["Wherry over raw"] = Figure(totals[WHERRY] / totals[RAW], target=target)
    return [
        own_table("Own instructions of a warm operation", costs, ""),
        own_table("The same when 8 kernels alternate over 2 contexts", costs, f" {ALTERNATING}"),
        whole,
    ]


def times(shop: Workshop) -> list[Table]:
    """their time beside raw OpenCL's, with submit-and-wait"""
    makers, rounds = [*shop.compilers, RAW], shop.rounds(31)
    programs = side_by_side(lambda maker: shop.on_driver(shop.program(maker, "submit")), makers)
    commands = [with_cases(program, TWINNED, 50) for program in programs]
    outcomes = race(rounds, dict(zip(makers, commands, strict=True)))
    title = f"Time of a warm operation, {median_of(rounds)}"
    table = Table(title, "Operation", ["Wherry over raw", "DPC++ over raw"])
    for case, mode in enumerate(TWINNED):
        taken = {maker: [run.value("submit", case) for run in outcomes[maker]] for maker in makers}
        row = table.rows[MODES[mode][0]] = {f"{m}, ns": median(taken[m]) for m in makers}
        target = at_most(1.05) if mode == "roundtrip" else None
        row["Wherry over raw"] = ratio(taken[WHERRY], taken[RAW], target)
        row["DPC++ over raw"] = ratio(taken.get(DPCPP, []), taken[RAW])
    return [table]


def from_c(shop: Workshop) -> list[Table]:
    """instructions and allocations of a warm launch from C"""
    cases = {
        "one": "One kernel",
        "alternate": "8 programs in turn, over 2 contexts",
        "event": "With an event that is dropped",
        "wait": "With an event that is waited for",
    }
    program = shop.on_driver(shop.build / "bin/wherry-bench").plus(str(BATCHES), str(BATCH))
    costs = side_by_side(lambda case: count(program.plus(case), [BATCHES * BATCH])[0], cases)
    table = Table("Instructions of a warm launch from C", "Launch", ["Own"])
    for (case, name), cost in zip(cases.items(), costs, strict=True):
        own = Figure(cost.own, target=at_most(250) if case in ("one", "alternate") else None)
        table.rows[name] = {"Own": own, "Allocations": Figure(cost.allocations, target=at_most(0))}
    return [table]
