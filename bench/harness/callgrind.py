"""Instruction counts, split into the driver's and the runtime's own.

The driver's are all that lie below a call from the program or its runtime into another library than
C's and C++'s. The rest are the runtime's own, with the benchmark's loop and their work in libc.
"""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .process import Command, Failure, run

BATCH = 100  # BENCH_BATCH in measured.h
RUNTIME = re.compile(r"wherry-bench|libwherry[.-]|libsycl|libur_|libumf|libxpti")
SUPPORT = re.compile(r"lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s|intlc|imf|svml)\.so|ld-linux")
ALLOCATOR = re.compile(
    r"(__libc_)?([mc]alloc|realloc(array)?|aligned_alloc|(posix_)?memalign|strn?dup|v?asprintf)\b"
    r"|operator new"
)
NOWHERE = "???"


class Function(NamedTuple):
    library: str
    name: str


@dataclass(frozen=True)
class Cost:
    """Of one operation."""

    total: float
    driver: float
    allocations: float  # the runtime's own

    @property
    def own(self) -> float:
        return self.total - self.driver


def split(profile: Iterable[str], operations: int) -> Cost:
    """Reads what callgrind wrote with neither names nor positions compressed."""
    total = 0
    calls: Counter[tuple[Function, Function]] = Counter()
    below: Counter[tuple[Function, Function]] = Counter()
    state: dict[str, str] = {}
    for line in profile:
        if not line[:1].isdigit():
            key, _, value = line.rstrip("\n").partition("=")
            state[key] = value.rpartition("/")[2] if key in ("ob", "cob") else value
            continue
        cost = int([*line.split(), "0"][1])
        if "calls" not in state:
            total += cost
            continue
        callee = Function(state.pop("cob", state["ob"]), state["cfn"])
        arc = Function(state["ob"], state["fn"]), callee
        times = int(state.pop("calls").split()[0])
        if cost:  # calls are counted even where nothing is collected
            calls[arc] += times
            below[arc] += cost
    if not total:
        raise Failure("callgrind collected nothing")

    # Some PLT stubs lie in no library. Each belongs to the one that calls it.
    owners = {
        callee: caller.library
        for caller, callee in calls
        if callee.library == NOWHERE and caller.library != NOWHERE
    }
    driver = allocations = 0
    for (caller, callee), times in calls.items():
        if not RUNTIME.match(owners.get(caller, caller.library)):
            continue
        if SUPPORT.match(callee.library):
            allocations += times if ALLOCATOR.match(callee.name) else 0
        elif callee.library != NOWHERE and not RUNTIME.match(callee.library):
            driver += below[caller, callee]
    if driver > total:
        raise Failure("the driver calls back into the runtime, so the two cannot be told apart")
    return Cost(total / operations, driver / operations, allocations / operations)


def count(command: Command, operations: Sequence[int], everything: bool = False) -> list[Cost]:
    """Runs a program that dumps one profile for each item of `operations`.

    With `everything` all threads and the waits count too.
    """
    with tempfile.TemporaryDirectory(prefix="wherry-bench-") as folder:
        options = ["--instr-atstart=no", "--compress-strings=no", "--compress-pos=no"]
        options.append(f"--callgrind-out-file={folder.replace('%', '%%')}/profile")
        if not everything:
            options.append("--toggle-collect=bench_measured")
        run(command.under("valgrind", "--tool=callgrind", "--quiet", *options))
        costs = []
        for part, each in enumerate(operations, 1):
            path = Path(folder, f"profile.{part}")
            if not path.exists():
                raise Failure(f"{command.words[0]} was built without valgrind's headers")
            with path.open(errors="replace") as profile:
                costs.append(split(profile, each))
        return costs
