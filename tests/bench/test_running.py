"""The command line, running programs, and reading their output."""

import sys
import unittest
from functools import partial
from itertools import count

from harness.figures import Figure
from harness.process import Command, Failure, Outcome, in_turns, run
from harness.sections import SECTIONS
from harness.sections.gpu import launch_table, sycl_tables
from harness.workshop import ROOT


class Running(unittest.TestCase):
    def test_words_reach_a_program_as_they_are(self) -> None:
        self.assertEqual(run(Command(["printf", "%s", "$a; 'b' *"])).output, "$a; 'b' *")

    def test_a_failure_tells_what_the_program_said(self) -> None:
        with self.assertRaisesRegex(Failure, "status 3\nno device"):
            run(Command(["sh", "-c", "echo no device >&2; exit 3"]))
        with self.assertRaisesRegex(Failure, "cannot run"):
            run(Command([ROOT / "no such program"]))

    def test_turns_rotate_and_the_first_round_is_dropped(self) -> None:
        tick = partial(next, count())
        self.assertEqual(in_turns(2, {"a": tick, "b": tick}), {"a": [3, 4], "b": [2, 5]})

    def test_readings_are_found_by_name_and_case(self) -> None:
        outcome = Outcome(
            "a warning\nsubmit 1.5 ns\nnot a number\nrate inf /s\nsubmit 2 ns\n", 0, 0
        )
        self.assertEqual([outcome.value("submit", case) for case in (0, 1)], [1.5, 2])
        with self.assertRaisesRegex(Failure, "'rate' is missing"):
            outcome.value("rate")


class CommandLine(unittest.TestCase):
    bench = Command([sys.executable, ROOT / "scripts/bench"])

    def test_help_explains_every_section(self) -> None:
        text = run(self.bench.plus("--help")).output
        for name in SECTIONS:
            self.assertRegex(text, rf"\n  {name} +[a-z]")

    def test_bad_arguments_are_named(self) -> None:
        for words, message in (
            (["wram"], "'wram' is not a section"),
            (["--dpcpp", "docs"], "there is no docs/bin/icpx"),
            (["--driver", "docs"], "there is no .icd file"),
            (["--build", "docs"], "has not configured docs"),
        ):
            with self.subTest(words), self.assertRaisesRegex(Failure, f"(?s)status 2.*{message}"):
                run(self.bench.plus(*words))


class GpuOutput(unittest.TestCase):
    def test_each_launch_is_paired_with_its_twin(self) -> None:
        table = launch_table(
            "",
            "cuda:0 A Card, driver 580\n"
            "case            submit ns   with wait ns   ratio\n"
            "raw-one              4000           5000\n"
            "one                  4100           5500   1.100\n",
        )
        self.assertEqual(list(table.rows), ["one"])
        self.assertEqual([figure.value for figure in table.rows["one"].values()], [5, 5.5, 1.1])

    def test_launches_and_kernels_go_to_their_own_tables(self) -> None:
        launches, kernels = sycl_tables(
            "A Card 200, through CUDA\n"
            "queue::submit                             4.20 us  1.050\n"
            "                 SYCL, us    CUDA C       G/s  speed\n"
            "dot      double     960.0     945.0      4474  0.984\n"
            "A Card 200, through OpenCL\n"
            "clEnqueueNDRangeKernel with an event      7.00 us  1.000\n"
        )
        names = ["CUDA: queue::submit", "OpenCL: clEnqueueNDRangeKernel with an event"]
        self.assertEqual(list(launches.rows), names)
        self.assertEqual(launches.rows[names[0]], {"µs": Figure(4.2), "Over raw": Figure(1.05)})
        self.assertEqual([f.value for f in kernels.rows["dot, double"].values()], [960, 945, 0.984])
