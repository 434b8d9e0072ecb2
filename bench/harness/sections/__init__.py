"""What can be measured. The docstring of each function is its line in --help."""

from collections.abc import Callable

from ..figures import Table
from ..workshop import Workshop
from . import flat, gpu, kernels, programs, threads, warm

SECTIONS: dict[str, Callable[[Workshop], list[Table]]] = {
    "warm": warm.instructions,
    "time": warm.times,
    "c": warm.from_c,
    "flat": flat.growth,
    "threads": threads.scaling,
    "sharing": threads.sharing,
    "kernels": kernels.speed,
    "startup": programs.startup,
    "compile": programs.compile_time,
    "size": programs.size,
    "gpu": gpu.launches_and_kernels,
}
