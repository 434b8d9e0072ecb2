"""Threads that each have a queue in one context, on the null plugin."""

from ..figures import Figure, Table, at_least, at_most, median, median_of, ratio
from ..process import CORES, race
from ..sharing import count_shared_lines
from ..workshop import WHERRY, Workshop
from .warm import MODES, TARGETED, with_cases

LAUNCHES = [mode for mode in TARGETED if mode != "alloc"]
SPEEDUPS = {2: 1.8, 8: 7.0}


def scaling(shop: Workshop) -> list[Table]:
    """the rate of 2 and 8 threads over that of 1"""
    names = {mode: MODES[mode][0] for mode in TARGETED} | {"control": "Arithmetic alone"}
    program, rounds = shop.on_null(shop.program(WHERRY, "submit")), shop.rounds(11)
    counts = [threads for threads in (1, *SPEEDUPS) if threads <= CORES]
    commands = {
        (mode, threads): with_cases(program, [f"{mode} threads={threads}"], 20000)
        for mode in names
        for threads in counts
    }
    rates = {
        key: [outcome.value("rate") / 1e6 for outcome in outcomes]
        for key, outcomes in race(rounds, commands).items()
    }
    title = f"Rate of threads over that of one, on the null plugin, {median_of(rounds)}"
    table = Table(title, "Operation", [f"{threads} threads" for threads in SPEEDUPS])
    for mode, name in names.items():
        row = table.rows[name] = {"1 thread, millions a second": median(rates[mode, 1])}
        for threads, speedup in SPEEDUPS.items():
            target = at_least(speedup) if mode in LAUNCHES else None
            row[f"{threads} threads"] = ratio(
                rates.get((mode, threads), []), rates[mode, 1], target
            )
    table.notes.append("Arithmetic alone shares nothing, so it shows what the machine can give.")
    if lacking := [str(threads) for threads in SPEEDUPS if threads > CORES]:
        table.notes.append(
            f"With {CORES} cores, {' and '.join(lacking)} threads cannot be measured."
        )
    return [table]


def sharing(shop: Workshop) -> list[Table]:
    """cache lines that one thread writes and another touches"""
    program = shop.on_null(shop.program(WHERRY, "submit"))
    command = with_cases(program, [f"{mode} threads=2" for mode in LAUNCHES], 2)
    table = Table("Cache lines that one thread writes and another touches", "Operation", [])
    for mode, lines in zip(LAUNCHES, count_shared_lines(command, len(LAUNCHES)), strict=True):
        table.rows[MODES[mode][0]] = {"Lines": Figure(lines, target=at_most(0))}
    return [table]
