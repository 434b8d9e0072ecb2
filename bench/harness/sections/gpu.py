"""Launches and kernels on the system's GPUs, beside the raw drivers and CUDA C."""

import re

from ..figures import Figure, Table
from ..machine import device_name, devices
from ..process import Command, Failure, run
from ..workshop import Workshop

NUMBER = r" +(\d+(?:\.\d+)?)"
CASES = {
    "opencl": ("one", "thousand", "alternate", "event", "wait"),
    "cuda": ("one", "event", "wait", "graph"),
}


def launch_table(title: str, output: str) -> Table:
    """From wherry-bench, whose ratio is to the raw twin on the line before."""
    table = Table(title, "Case", ["Wherry over raw"])
    pair = rf"^raw-(\w+){NUMBER * 2}\n\1{NUMBER * 3}$"
    for case, _, raw, _, ours, over in re.findall(pair, output, re.M):
        table.rows[case] = {
            "Raw, µs": Figure(float(raw) / 1000),
            "Wherry, µs": Figure(float(ours) / 1000),
            "Wherry over raw": Figure(float(over)),
        }
    return table


def sycl_tables(output: str) -> list[Table]:
    """From wherry-bench-kernels."""
    launches = Table("A launch from SYCL on an NVIDIA GPU", "Launch", ["Over raw"])
    kernels = Table("SYCL beside CUDA C", "Kernel", ["SYCL's speed"])
    backend = ""
    for line in output.splitlines():
        if found := re.search(r", through (\w+)$", line):
            backend = found[1]
        elif found := re.fullmatch(rf"(.+?){NUMBER} us{NUMBER}", line):
            figures = {"µs": Figure(float(found[2])), "Over raw": Figure(float(found[3]))}
            launches.rows[f"{backend}: {found[1]}"] = figures
        elif found := re.fullmatch(rf"(\w+) +(float|double){NUMBER * 4}", line):
            kernels.rows[f"{found[1]}, {found[2]}"] = {
                "SYCL, µs": Figure(float(found[3])),
                "CUDA C, µs": Figure(float(found[4])),
                "SYCL's speed": Figure(float(found[6])),
            }
    return [launches, kernels]


def launches_and_kernels(shop: Workshop) -> list[Table]:
    """launches and kernels on each GPU, beside the raw driver and CUDA C"""
    try:
        found = devices(Command([shop.build / "bin/wherry"]))
    except Failure:  # it fails when there is no device at all
        found = []
    gpus = [device for device in found if device["type"] == "gpu" and device["backend"] in CASES]
    if not gpus:
        return [Table("On a GPU", "", [], notes=["No GPU is found through OpenCL or CUDA."])]
    tables = []
    for gpu in gpus:
        cases = [prefix + case for case in CASES[gpu["backend"]] for prefix in ("raw-", "")]
        command = Command([shop.build / "bin/wherry-bench", str(shop.rounds(101)), "1000", *cases])
        outcome = run(command.setting(WHERRY_DEVICE_SELECTOR=f"{gpu['backend']}:{gpu['index']}"))
        tables.append(launch_table(f"A launch from C on {device_name(gpu)}", outcome.output))
    if any(gpu["backend"] == "cuda" for gpu in gpus):
        make = Command(["cmake", "--build", shop.build, "--target"])
        if "wherry-bench-kernels" in run(make.plus("help")).output:
            run(make.plus("wherry-bench-kernels"))
            tables += sycl_tables(run(Command([shop.build / "bin/wherry-bench-kernels"])).output)
        else:
            tables[-1].notes.append("SYCL is not compared with CUDA C, as CMake found no nvcc.")
    if not all(table.rows for table in tables):
        raise Failure("a GPU benchmark printed no figure that could be read")
    return tables
