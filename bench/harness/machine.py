"""The hardware and the versions that a run's figures belong to."""

import json
import platform
import re
from datetime import date
from pathlib import Path
from typing import Any

from .process import CORES, Command, Failure, run
from .workshop import DPCPP, ROOT, Workshop


def devices(tool: Command) -> list[dict[str, Any]]:
    return list(json.loads(run(tool.plus("devices", "--json")).output)["devices"])


def device_name(device: dict[str, Any]) -> str:
    return f"{device['name']}, {device['platform']}, driver {device['driver_version']}"


def first_line(command: Command) -> str:
    try:
        return run(command).output.partition("\n")[0]
    except Failure:
        return "unknown"


def setting(file: Path, name: str) -> str:
    found = re.search(rf"^{name}(?:\s*: |:\w+=)(.+)", file.read_text(errors="replace"), re.M)
    return found[1] if found else "unknown"


def describe(shop: Workshop) -> dict[str, str]:
    tool, cache = shop.build / "bin/wherry", shop.build / "CMakeCache.txt"
    default = [device for device in devices(shop.on_driver(tool)) if device["default"]]
    if not default:
        raise Failure("the driver has no device: `wherry devices` tells why")
    commit = first_line(Command(["git", "-C", ROOT, "describe", "--always", "--dirty"]))
    c_compiler = first_line(Command([setting(cache, "CMAKE_C_COMPILER"), "--version"]))
    facts = {
        "Date": date.today().isoformat(),
        "CPU": f"{setting(Path('/proc/cpuinfo'), 'model name')}, {CORES} cores",
        "System": f"{platform.system()} {platform.release()}, {' '.join(platform.libc_ver())}",
        "Device": device_name(default[0]),
        "Wherry": f"{first_line(Command([tool, '--version']))}, commit {commit}",
        "Built as": f"{setting(cache, 'CMAKE_BUILD_TYPE')}, by {c_compiler}",
        "Counted by": first_line(Command(["valgrind", "--version"])),
    }
    for name, compiler in shop.compilers.items():
        facts[name if name == DPCPP else "SYCL compiler"] = first_line(
            compiler.command.plus("--version")
        )
    return facts
