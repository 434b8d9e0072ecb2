"""The command line."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

from . import machine
from .chart import as_svg
from .figures import Report
from .process import CORES, Failure
from .report import as_json, as_markdown, machine_markdown, summary, table_markdown
from .sections import SECTIONS
from .workshop import DEPS, ROOT, VENDORS, Workshop

DESCRIPTION = """\
Builds the same sources with Wherry and with DPC++, and runs them in turns beside raw OpenCL, on one
driver. Prints Markdown tables with each figure beside its target, and writes them with JSON and an
SVG chart. Times need a quiet machine; instruction counts do not.
"""

EXAMPLES = """
examples:
  scripts/bench --install-dpcpp            everything; DPC++ is installed once and then found
  scripts/bench --quick warm flat          a first look at two sections
  scripts/bench --dpcpp ~/envs/dpcpp kernels
  scripts/bench --build build --driver .deps/pocl c

The status is 1 if something could not be built or run, or with --strict if a target was missed.
"""


def say(text: str) -> None:
    print(f"bench: {text}", file=sys.stderr, flush=True)


def parse() -> argparse.Namespace:
    listed = "".join(f"  {name:<10} {measure.__doc__}\n" for name, measure in SECTIONS.items())
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=DESCRIPTION,
        epilog=f"sections:\n{listed}{EXAMPLES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add, dpcpp = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("sections", nargs="*", metavar="SECTION", help="what to measure (default: all)")
    add("--quick", action="store_true", help="fewer rounds and cases")
    add("--strict", action="store_true", help="fail if a target is missed")
    dpcpp("--install-dpcpp", action="store_true", help="install conda-forge's into .deps/dpcpp")
    dpcpp("--dpcpp", type=Path, metavar="PREFIX", help="use the one with PREFIX/bin/icpx")
    dpcpp("--no-dpcpp", action="store_true", help="leave it out, though it is installed")
    add(
        "--driver",
        metavar="PREFIX",
        help=f"the OpenCL driver in PREFIX/{VENDORS}, or 'system' to leave the choice to the "
        "environment (default: DPC++'s own CPU runtime, else .deps/intel)",
    )
    add(
        "--build",
        type=Path,
        metavar="FOLDER",
        help="a configured build of this tree (default: set up and configure build-bench)",
    )
    add("--out", type=Path, metavar="FOLDER", help="for bench.md, .json and .svg (default: build)")
    arguments = parser.parse_intermixed_args()
    for name in arguments.sections:
        if name not in SECTIONS:
            parser.error(f"'{name}' is not a section: choose from {', '.join(SECTIONS)}")
    if arguments.dpcpp and not (arguments.dpcpp / "bin/icpx").exists():
        parser.error(f"--dpcpp: there is no {arguments.dpcpp / 'bin/icpx'}")
    if arguments.driver not in (None, "system") and not has_driver(Path(arguments.driver)):
        parser.error(f"--driver: there is no .icd file in {Path(arguments.driver, VENDORS)}")
    if arguments.build and not (arguments.build / "CMakeCache.txt").exists():
        parser.error(f"--build: CMake has not configured {arguments.build}")
    return arguments


def has_driver(prefix: Path) -> bool:
    return any((prefix / VENDORS).glob("*.icd"))


def step(what: str, *words: str | Path) -> None:
    if subprocess.run(words, stdout=sys.stderr).returncode:
        raise Failure(f"{what} failed")


def prepare(arguments: argparse.Namespace) -> Workshop:
    build: Path = (arguments.build or ROOT / "build-bench").resolve()
    if not arguments.build:
        step("setting up", ROOT / "scripts/setup")
        script = '. "${0%/*}/common.sh" && configure "$root" "$1"'
        step("configuring", "sh", "-c", script, ROOT / "scripts/bench", build)
    if arguments.install_dpcpp:
        step("installing DPC++", ROOT / "scripts/setup", "--dpcpp")
    step("building", "cmake", "--build", build, "--target", "wherry-bench-parts")

    dpcpp: Path | None = (arguments.dpcpp or DEPS / "dpcpp").resolve()
    if arguments.no_dpcpp or (dpcpp and not (dpcpp / "bin/icpx").exists()):
        dpcpp = None
    if arguments.driver:
        driver = None if arguments.driver == "system" else Path(arguments.driver).resolve()
    else:
        driver = next((p for p in (dpcpp, DEPS / "intel") if p and has_driver(p)), None)
        if not driver:
            raise Failure("Intel's CPU runtime is missing: run scripts/setup, or give --driver")
    return Workshop(build, dpcpp, driver, arguments.quick)


def measure(arguments: argparse.Namespace) -> Report:
    load = os.getloadavg()[0]
    shop = prepare(arguments)
    out: Path = arguments.out or shop.build
    out.mkdir(parents=True, exist_ok=True)
    report = Report(machine.describe(shop))
    if not shop.dpcpp:
        report.notes.append("DPC++ is left out. scripts/bench --install-dpcpp brings it in.")
    if shop.quick:
        report.notes.append("This is a quick run, with fewer rounds and cases.")
    if load > CORES / 2:
        report.notes.append(f"The machine was busy (load {load:.1f}), so times are unreliable.")
    print(machine_markdown(report), flush=True)

    for name in dict.fromkeys(arguments.sections or SECTIONS):
        start = time.monotonic()
        try:
            report.sections[name] = SECTIONS[name](shop)
        except Failure as failure:
            report.failures[name] = str(failure)
            say(f"{name} failed: {failure}")
        else:
            say(f"{name} took {time.monotonic() - start:.0f} s")
            print(*map(table_markdown, report.sections[name]), sep="\n", flush=True)
        # After each section, so that an interrupted run keeps what it has.
        for suffix, render in (("md", as_markdown), ("json", as_json), ("svg", as_svg)):
            (out / f"bench.{suffix}").write_text(render(report), encoding="utf-8")
    print(summary(report), flush=True)
    say(f"wrote bench.md, bench.json and bench.svg in {out}")
    return report


def main() -> int:
    arguments = parse()
    try:
        report = measure(arguments)
    except (Failure, OSError) as failure:
        say(str(failure))
        return 1
    except KeyboardInterrupt:
        return 130
    return int(bool(report.failures or (arguments.strict and report.count(False))))
