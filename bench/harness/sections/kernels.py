"""The speed of the code that each compiler gives the driver."""

from ..figures import Table, at_least, median, median_of, ratio
from ..process import Failure, race, side_by_side
from ..workshop import DPCPP, WHERRY, Workshop


def speed(shop: Workshop) -> list[Table]:
    """the speed of five kernels beside DPC++'s"""
    makers, rounds = list(shop.compilers), shop.rounds(5)
    programs = side_by_side(lambda m: shop.on_driver(shop.program(m, "cpu_kernels")), makers)
    outcomes = race(rounds, dict(zip(makers, programs, strict=True)))
    table = Table(f"Speed of kernels, {median_of(rounds)}", "Kernel", ["Wherry's speed"])

    def taken(maker: str, name: str) -> list[float]:
        return [outcome.value(name) for outcome in outcomes.get(maker, [])]

    for name, _, unit in outcomes[WHERRY][0].readings():
        kernel, _, clock = name.rpartition("_")
        row = table.rows.setdefault(kernel, {})
        if clock == "elapsed":
            row.update({f"{maker}, {unit}": median(taken(maker, name)) for maker in makers})
            row["Wherry's speed"] = ratio(taken(DPCPP, name), taken(WHERRY, name), at_least(0.95))
        else:
            row["The same by CPU time"] = ratio(taken(DPCPP, name), taken(WHERRY, name))
    if not table.rows:
        raise Failure("cpu_kernels printed no figure")
    return [table]
