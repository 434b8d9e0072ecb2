"""What a whole program costs: to start, to compile, and on disk."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from ..figures import Figure, Table, at_most, median, median_of, ratio
from ..process import Command, Outcome, in_turns, race, run, side_by_side
from ..workshop import DPCPP, RAW, SOURCES, WHERRY, Workshop


def emptying(folder: Path, command: Command) -> Callable[[], Outcome]:
    def first_run() -> Outcome:
        shutil.rmtree(folder, ignore_errors=True)
        return run(command)

    return first_run


def first_result(shop: Workshop, scratch: Path) -> Table:
    makers, rounds = list(shop.compilers), shop.rounds(21)
    programs = side_by_side(lambda maker: shop.on_driver(shop.program(maker, "startup")), makers)
    cold = programs[0].setting(WHERRY_DISK_CACHE_DIR=str(scratch / "cache"))
    raw = shop.on_driver(shop.program(RAW, "startup")).plus(scratch / "binary")
    base, default = "Raw OpenCL, from a saved binary", "DPC++, with its defaults"
    entrants = {
        "Wherry, first start": emptying(scratch / "cache", cold),
        "Wherry, from its disk cache": lambda: run(programs[0]),
        base: lambda: run(raw),
    }
    if shop.dpcpp:
        entrants[default] = lambda: run(programs[1].setting(SYCL_CACHE_PERSISTENT="0"))
        entrants["DPC++, with its disk cache on"] = lambda: run(programs[1])
    taken = {
        name: [outcome.elapsed * 1e3 for outcome in outcomes]
        for name, outcomes in in_turns(rounds, entrants).items()
    }
    table = Table(f"A process that runs one kernel, {median_of(rounds)}", "Program", ["ms"])
    for name, each in taken.items():
        table.rows[name] = {
            "ms": median(each),
            "Over raw": ratio(each, taken[base]),
            "Over DPC++'s default": ratio(each, taken.get(default, [])),
        }
    return table


def registration(shop: Workshop) -> Table:
    rounds = shop.rounds(301)
    programs = {n: shop.on_null(shop.program(WHERRY, "submit", units=n)) for n in (1, 1000)}
    outcomes = race(rounds, {n: each.plus("units", "batches=0") for n, each in programs.items()})
    table = Table(f"A process that runs no kernel, {median_of(rounds)}", "Program", ["ms"])
    for units, program in programs.items():
        table.rows[f"{10 * units:,} kernels, 10 an object file"] = {
            "ms": median([outcome.elapsed * 1e3 for outcome in outcomes[units]]),
            "Builds to launch one": Figure(run(program.plus("units", "batches=1")).value("built")),
        }
    return table


def startup(shop: Workshop) -> list[Table]:
    """the time of a whole process, with one kernel and with 10,000"""
    with tempfile.TemporaryDirectory(prefix="wherry-bench-") as scratch:
        return [first_result(shop, Path(scratch)), registration(shop)]


def compile_time(shop: Workshop) -> list[Table]:
    """the time to compile and link startup.cpp"""
    rounds = shop.rounds(3)
    with tempfile.TemporaryDirectory(prefix="wherry-bench-") as scratch:
        words, headers = (
            (SOURCES / "startup.cpp", "-o", Path(scratch, "a")),
            Path(scratch, "headers"),
        )
        commands = {name: each.command.plus(*words) for name, each in shop.compilers.items()}
        ours = commands[WHERRY]
        first = ours.setting(WHERRY_HEADER_CACHE_DIR=str(headers))
        entrants = {
            "Wherry, from its header cache": lambda: run(ours),
            "Wherry, filling that cache": emptying(headers, first),
            "Wherry, with that cache off": lambda: run(ours.setting(WHERRY_HEADER_CACHE="0")),
        }
        if shop.dpcpp:
            entrants[DPCPP] = lambda: run(commands[DPCPP])
        outcomes = in_turns(rounds, entrants)
    cpu = {name: [outcome.cpu for outcome in each] for name, each in outcomes.items()}
    table = Table(f"Compiling startup.cpp, {median_of(rounds)}", "Compiler", ["CPU, s"])
    for name, each in outcomes.items():
        row = table.rows[name] = {
            "Elapsed, s": median([outcome.elapsed for outcome in each]),
            "CPU, s": median(cpu[name]),
        }
        if name != DPCPP:
            row["CPU over DPC++'s"] = ratio(cpu[name], cpu.get(DPCPP, []), at_most(0.4))
    return [table]


def stripped_kilobytes(libraries: list[Path]) -> float:
    with tempfile.TemporaryDirectory(prefix="wherry-bench-") as scratch:
        copy, total = Path(scratch, "library"), 0
        for library in libraries:
            run(Command(["strip", "-o", copy, library]))
            total += copy.stat().st_size
    return total / 1000


def size(shop: Workshop) -> list[Table]:
    """the stripped size of the runtime"""
    plugins = sorted((shop.build / "lib/wherry").glob("libwherry-*.so"))
    ours = stripped_kilobytes([shop.build / "lib/libwherry.so", *plugins])
    table = Table("Stripped size", "Libraries", ["kB"])
    table.rows[f"libwherry and {len(plugins)} plugins"] = {"kB": Figure(ours, None, at_most(1000))}
    if shop.dpcpp:
        names = ("sycl", "ur_loader", "ur_adapter_opencl", "ur_adapter_level_zero")
        theirs = stripped_kilobytes([shop.dpcpp / f"lib/lib{name}.so" for name in names])
        table.rows["DPC++'s libsycl, its loader and 2 adapters"] = {"kB": Figure(theirs)}
    return [table]
