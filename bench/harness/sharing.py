"""Which cache lines threads share, from a trace of every load and store by valgrind's lackey."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from .process import Command, Failure, run

LINE_SIZE = 64
SWITCH = re.compile(r"SCHED\[(\d+)\]: +acquired lock")


def shared_lines(trace: Iterable[str]) -> Iterator[set[int]]:
    """For each case of two threads: what one writes and the other touches, between their marks."""
    users: defaultdict[int, set[str]] = defaultdict(set)
    written: set[int] = set()
    measuring: dict[str, bool] = {}
    thread, on = "", False
    for line in trace:
        if line[0] == " ":
            if on:
                address, size = line[3:].split(",")
                first = int(address, 16)
                for index in range(first // LINE_SIZE, (first + int(size) - 1) // LINE_SIZE + 1):
                    users[index].add(thread)
                    if line[1] != "L":
                        written.add(index)
        elif line[0] != "I":
            if switch := SWITCH.search(line):
                thread = switch[1]
            elif "bench: " in line:
                measuring[thread] = "bench: start" in line
            if len(measuring) == 2 and not any(measuring.values()):
                yield {index * LINE_SIZE for index in written if len(users[index]) > 1}
                users, written, measuring = defaultdict(set), set(), {}
            on = measuring.get(thread, False)


def count_shared_lines(command: Command, cases: int) -> list[int]:
    with tempfile.TemporaryDirectory(prefix="wherry-bench-") as folder:
        options = ["--tool=lackey", "--trace-mem=yes", "--trace-sched=yes", "--fair-sched=yes"]
        run(command.under("valgrind", *options, f"--log-file={folder.replace('%', '%%')}/trace"))
        with Path(folder, "trace").open(errors="replace") as trace:
            counts = list(map(len, shared_lines(trace)))
    if len(counts) != cases:
        raise Failure("the trace lacks the threads' marks: are valgrind's headers installed?")
    return counts
