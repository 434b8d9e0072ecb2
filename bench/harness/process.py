"""Running programs, in turns or side by side, and reading what they print."""

import math
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
CORES = len(os.sched_getaffinity(0))


class Failure(Exception):
    """Something could not be built or measured. The text is for the user."""


@dataclass(frozen=True)
class Command:
    words: Sequence[str | Path]
    environment: Mapping[str, str] | None = None  # all of it; None for this process's

    def plus(self, *words: str | Path) -> "Command":
        return Command([*self.words, *words], self.environment)

    def under(self, *words: str | Path) -> "Command":
        return Command([*words, *self.words], self.environment)

    def setting(self, **variables: str) -> "Command":
        return Command(self.words, {**(self.environment or os.environ), **variables})


@dataclass(frozen=True)
class Outcome:
    output: str
    elapsed: float  # seconds
    cpu: float  # seconds, in user space and the kernel, with its children's

    def readings(self) -> list[tuple[str, float, str]]:
        """Its lines of the form NAME VALUE UNIT."""
        found = []
        for line in self.output.splitlines():
            try:
                name, value, unit = line.split()
                if math.isfinite(float(value)):
                    found.append((name, float(value), unit))
            except ValueError:
                continue
        return found

    def value(self, name: str, case: int = 0) -> float:
        values = [value for each, value, _ in self.readings() if each == name]
        if case >= len(values):
            raise Failure(f"'{name}' is missing from this output:\n{self.output}")
        return values[case]


def run(command: Command) -> Outcome:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.monotonic()
        try:
            child = subprocess.Popen(
                command.words,
                env=command.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
            )
        except OSError as error:
            raise Failure(f"cannot run {command.words[0]}: {error.strerror}") from error
        _, status, usage = os.wait4(child.pid, 0)
        elapsed = time.monotonic() - start
        code = child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        text = output.read().decode(errors="replace")
        if code:
            how = f"ended with status {code}" if code > 0 else f"died of signal {-code}"
            said = (text + errors.read().decode(errors="replace"))[-3000:].rstrip()
            raise Failure(f"{shlex.join(map(str, command.words))[:500]} {how}\n{said}")
    return Outcome(text, elapsed, usage.ru_utime + usage.ru_stime)


def in_turns(rounds: int, entrants: Mapping[T, Callable[[], R]]) -> dict[T, list[R]]:
    """Each round runs all, and another one first. An unrecorded round fills the caches."""
    results: dict[T, list[R]] = {name: [] for name in entrants}
    names = list(entrants)
    for turn in range(rounds + 1):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            results[name].append(entrants[name]())
    return {name: each[1:] for name, each in results.items()}


def race(rounds: int, commands: Mapping[T, Command]) -> dict[T, list[Outcome]]:
    def runner(command: Command) -> Callable[[], Outcome]:
        return lambda: run(command)

    return in_turns(rounds, {name: runner(command) for name, command in commands.items()})


def side_by_side(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """For what load cannot disturb: building and counting."""
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(work, items))
