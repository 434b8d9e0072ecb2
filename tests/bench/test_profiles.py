"""What is read from valgrind's tools."""

import unittest

from harness.callgrind import Cost, split
from harness.process import Failure
from harness.sharing import shared_lines

PROGRAM, RUNTIME = "/a b/wherry-bench-submit-0", "/lib/libwherry.so.0.1.0"
LIBC, LOADER, DRIVER = (
    "/lib/libc.so.6",
    "/lib/libOpenCL.so.1",
    "/wherry-bench/libwherry_ze_driver.so",
)


def function(library: str, name: str, cost: int, *calls: str) -> str:
    return f"ob={library}\nfl=a.c\nfn={name}\n1 {cost}\n2\n" + "".join(calls) + "\n"


def call(library: str, name: str, times: int, cost: int) -> str:
    return (f"cob={library}\n" if library else "") + f"cfn={name}\ncalls={times} 7\n3 {cost}\n"


def cost_of(*functions: str, operations: int = 1) -> Cost:
    profile = "# callgrind format\ncmd: x batches=2\nevents: Ir\n\n" + "".join(functions)
    return split((profile + "totals: 99\n").splitlines(keepends=True), operations)


class Splitting(unittest.TestCase):
    def test_all_below_the_first_call_into_a_driver_is_the_drivers(self) -> None:
        cost = cost_of(
            function(PROGRAM, "bench_measured", 100, call(RUNTIME, "launch", 10, 1900)),
            function(
                RUNTIME,
                "launch",
                300,
                call(LOADER, "clGo", 10, 1500),
                call(LIBC, "memcpy", 10, 100),
            ),
            function(LOADER, "clGo", 200, call(DRIVER, "go", 10, 1300)),
            function(DRIVER, "go", 900, call(LIBC, "malloc", 20, 400)),
            function(LIBC, "malloc", 400),
            function(LIBC, "memcpy", 100),
            operations=10,
        )
        self.assertEqual(cost, Cost(total=200, driver=150, allocations=0))
        self.assertEqual(cost.own, 50)

    def test_a_call_without_a_library_stays_in_its_callers(self) -> None:
        cost = cost_of(
            function(RUNTIME, "f", 1, call(DRIVER, "go", 1, 8), call("", "operator=(a=b)", 1, 2)),
            function(RUNTIME, "operator=(a=b)", 2),
            function(DRIVER, "go", 8),
        )
        self.assertEqual((cost.own, cost.driver), (3, 8))

    def test_the_malloc_inside_new_is_not_a_second_allocation(self) -> None:
        new, library = "operator new(unsigned long)", "/lib/libstdc++.so.6.0.30"
        cost = cost_of(
            function(RUNTIME, "f", 1, call(library, new, 3, 30), call(LIBC, "calloc", 1, 9)),
            function(RUNTIME, "g", 1, call(LIBC, "free", 4, 9), call(LIBC, "malloc_trim", 1, 9)),
            function(library, new, 10, call(LIBC, "malloc", 3, 20)),
        )
        self.assertEqual(cost.allocations, 4)

    def test_calls_outside_the_measured_function_do_not_count(self) -> None:
        cost = cost_of(function(RUNTIME, "wait", 5, call(LIBC, "malloc", 3, 0)))
        self.assertEqual(cost.allocations, 0)

    def test_a_stub_belongs_to_the_library_that_calls_it(self) -> None:
        cost = cost_of(
            function("/lib/libsycl.so.8", "f", 1, call("???", "0x10", 1, 21)),
            function("???", "0x10", 1, call(LOADER, "clGo", 1, 20)),
            function(LOADER, "clGo", 10, call("???", "0x20", 1, 10)),
            function("???", "0x20", 1, call(LIBC, "malloc", 1, 9)),
            function(LIBC, "malloc", 9),
        )
        self.assertEqual(cost, Cost(total=22, driver=20, allocations=0))

    def test_a_driver_that_is_counted_twice_is_no_figure(self) -> None:
        with self.assertRaisesRegex(Failure, "calls back"):
            cost_of(
                function(RUNTIME, "f", 1, call(DRIVER, "go", 1, 52)),
                function(DRIVER, "go", 1, call(RUNTIME, "callback", 1, 51)),
                function(RUNTIME, "callback", 1, call(DRIVER, "more", 1, 50)),
                function(DRIVER, "more", 50),
            )

    def test_an_empty_profile_is_no_figure(self) -> None:
        with self.assertRaisesRegex(Failure, "nothing"):
            cost_of()


def turn(thread: int, *lines: str) -> list[str]:
    return [f"--7--   SCHED[{thread}]:  acquired lock (VG_(scheduler):timeslice)", *lines]


START, END = "**7** bench: start", "**7** bench: end"


class Sharing(unittest.TestCase):
    def test_a_line_is_shared_if_one_thread_writes_and_another_touches_it(self) -> None:
        trace = [
            *turn(1, START, "I  1000,4", " S 1000,8", " L 2000,8", " M 3000,4", " S 407c,8", END),
            *turn(2, START, "I  3000,4", " L 1038,8", " L 2000,8", " S 3040,4", " L 4080,1", END),
        ]
        self.assertEqual(list(shared_lines(trace)), [{0x1000, 0x4080}])

    def test_only_what_lies_between_a_threads_own_marks_counts(self) -> None:
        trace = [
            *turn(1, START, " S 1000,8"),
            *turn(2, " S 1000,8", START, " S 2000,8", END, " S 1000,8"),
            *turn(1, " L 2000,8", END, START, " L 2000,8", END),
            *turn(2, START, " L 2000,8", END),
        ]
        self.assertEqual(list(shared_lines(trace)), [{0x2000}, set()])

    def test_a_trace_of_one_thread_proves_nothing(self) -> None:
        self.assertEqual(list(shared_lines(turn(1, START, " S 1000,8", END))), [])
