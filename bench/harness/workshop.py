"""The compilers, the driver, and the programs that are built with them."""

import os
import shutil
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from .process import Command, Failure, run

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ROOT / "bench"
DEPS = Path(os.environ.get("WHERRY_DEPS_DIR") or ROOT / ".deps").resolve()
WHERRY, DPCPP, RAW = "Wherry", "DPC++", "Raw OpenCL"
VENDORS = "etc/OpenCL/vendors"


def newest(paths: Iterable[Path]) -> float:
    return max(path.stat().st_mtime for path in paths if path.is_file())


def without(*prefixes: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(prefixes)}


def activated(prefix: Path) -> dict[str, str]:
    """The environment after conda's activation, whose own time is thus in no figure."""
    script = 'for f in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do . "$f" >&2; done; env -0'
    shell = Command(["bash", "-O", "nullglob", "-c", script])
    path = f"{prefix / 'bin'}:{os.environ.get('PATH', os.defpath)}"
    pairs = run(shell.setting(CONDA_PREFIX=str(prefix), PATH=path)).output.split("\0")
    return {name: value for name, _, value in (pair.partition("=") for pair in pairs) if name}


@dataclass(frozen=True)
class Compiler:
    command: Command
    folder: Path  # for what it builds
    changed: float  # the time of its newest part


class Workshop:
    def __init__(self, build: Path, dpcpp: Path | None, driver: Path | None, quick: bool) -> None:
        """Without `driver`, the environment chooses the device."""
        self.build, self.dpcpp, self.driver, self.quick = build, dpcpp, driver, quick
        self.folder = build / "bench/programs"
        self._locks: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)
        cxx = build / "bin/wherry-c++"
        if not cxx.exists():
            raise Failure(f"{cxx} is missing: it needs LLVM 22, which scripts/setup installs")
        changed = newest([cxx, *(ROOT / "include").rglob("*")])
        command = Command([cxx, "-O2"], without("WHERRY_HEADER_CACHE", "SOURCE_DATE_EPOCH"))
        command = command.setting(WHERRY_HEADER_CACHE_DIR=str(self.folder / "headers"))
        self.compilers = {WHERRY: Compiler(command, self.folder / "wherry", changed)}
        if dpcpp:
            icpx = dpcpp / "bin/icpx"
            # Its default model is a fast one. This is the one that clang, and so Wherry, has.
            command = Command([icpx, "-fsycl", "-O2", "-fp-model=precise"], activated(dpcpp))
            if valgrind := shutil.which("valgrind"):  # conda's compilers have their own sysroot
                command = command.plus(f"-idirafter{Path(valgrind).resolve().parents[1]}/include")
            folder = self.folder / f"dpcpp-{sha256(bytes(dpcpp)).hexdigest()[:8]}"
            self.compilers[DPCPP] = Compiler(command, folder, icpx.stat().st_ctime)

    def rounds(self, full: int) -> int:
        return max(1, full // 4) | 1 if self.quick else full

    def _make(self, maker: str, name: str, inputs: Sequence[Path], *options: str) -> Path:
        compiler = self.compilers[maker]
        output = compiler.folder / name
        changed = newest([*inputs, *SOURCES.glob("*.h*")])
        with self._locks[output]:
            if not output.exists() or output.stat().st_mtime < max(changed, compiler.changed):
                compiler.folder.mkdir(parents=True, exist_ok=True)
                run(compiler.command.plus(*options, *inputs, "-o", output))
        return output

    def program(self, maker: str, source: str, units: int = 0) -> Path:
        """Builds bench/SOURCE.cpp unless that has been done, with so many copies of unit.cpp."""
        if maker == RAW:
            return self.build / f"bin/wherry-bench-{source}-opencl"
        objects = [self._make(maker, f"{source}.o", [SOURCES / f"{source}.cpp"], "-c")]
        if units:
            objects += [self._make(maker, "unit.o", [SOURCES / "unit.cpp"], "-c")] * units
        return self._make(maker, f"wherry-bench-{source}-{units}", objects, "-pthread")

    def on_driver(self, program: Path) -> Command:
        """All get one environment, in which both runtimes keep what they build on disk."""
        settings = ("WHERRY_", "SYCL_", "ONEAPI_", "OCL_ICD_")
        variables = without(*settings) if self.driver else dict(os.environ)
        folders = [str(prefix / "lib") for prefix in (self.driver, self.dpcpp) if prefix]
        folders.append(os.environ.get("LD_LIBRARY_PATH", ""))
        variables["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))
        variables.update(SYCL_CACHE_PERSISTENT="1", SYCL_CACHE_DIR=str(self.folder / "cache"))
        if self.driver:
            variables["OCL_ICD_VENDORS"] = f"{self.driver / VENDORS}/"
            variables["ONEAPI_DEVICE_SELECTOR"] = "opencl:0"
            # Else DPC++ refuses other drivers than Intel's.
            variables["SYCL_DEVICE_ALLOWLIST"] = "BackendName:opencl"
        return Command([program], variables)

    def on_null(self, program: Path, lazy: bool = False) -> Command:
        """On the `lazy` device no command finishes before a wait."""
        return self.on_driver(program).setting(
            WHERRY_PLUGIN_PATH=str(self.build / "bench/plugins"),
            WHERRY_DEVICE_SELECTOR=f"null:{int(lazy)}",
        )
