"""Statistics, and the three forms of a report."""

import json
import unittest
from xml.etree import ElementTree

from harness.chart import as_svg
from harness.figures import Figure, Report, Table, at_least, at_most, median, number, ratio, shown
from harness.report import as_json, as_markdown, summary, table_markdown

ODD = 'a|b <i> & "c" *d* \\ \x1b\né'


def sample(name: str = "odd") -> Report:
    table = Table("Costs", "Case", ("Ours", "Theirs", "Absent"), notes=["A note."])
    table.rows = {
        "good": {"Ours": Figure(300, None, at_most(400)), "Theirs": Figure(1200, (1100, 1300))},
        name: {"Ours": Figure(600, None, at_most(500)), "Absent": Figure()},
        "lacking": {"Ours": Figure(None, None, at_least(7))},
    }
    return Report({"CPU": name}, [name], {"warm": [table]}, {"gpu": name})


class Statistics(unittest.TestCase):
    def test_an_outlier_moves_neither_median_nor_quartiles(self) -> None:
        self.assertEqual(median([4, 1000, 2, 3, 1]), Figure(3, (2, 4)))

    def test_few_rounds_have_no_quartiles(self) -> None:
        self.assertEqual(median([1, 2]), Figure(1.5))

    def test_a_ratio_pairs_the_rounds(self) -> None:
        self.assertEqual(ratio([2, 30, 100], [1, 100, 50]).value, 2)

    def test_without_a_rival_a_target_is_neither_met_nor_missed(self) -> None:
        self.assertIsNone(ratio([1, 2], [], at_most(1)).met)

    def test_a_target_includes_its_bound(self) -> None:
        self.assertEqual([at_most(2).holds(n) for n in (1, 2, 3)], [True, True, False])
        self.assertEqual([at_least(2).holds(n) for n in (1, 2, 3)], [False, True, True])

    def test_numbers_have_three_digits(self) -> None:
        texts = map(number, (0, 8.0, 0.0123, 1.034, 12.34, 17360.4))
        self.assertEqual(list(texts), ["0", "8", "0.012", "1.03", "12.3", "17,360"])

    def test_rounding_never_hides_a_miss(self) -> None:
        self.assertEqual(shown(Figure(1.0304, target=at_most(1.03))), "1.0304")
        self.assertEqual(shown(Figure(1200.3, target=at_most(1200))), "1,200.3")
        self.assertEqual(shown(Figure(0.0004, target=at_most(0))), "0.0004")
        self.assertEqual(shown(Figure(1.0296, target=at_most(1.03))), "1.03")


class Markdown(unittest.TestCase):
    def test_each_figure_stands_beside_its_target(self) -> None:
        self.assertEqual(
            table_markdown(sample().tables[0]),
            "### Costs\n\n"
            "| Case    | Ours         | Target           | Theirs                 |\n"
            "| ------- | ------------ | ---------------- | ---------------------- |\n"
            "| good    | 300          | ≤ 400            | 1,200 (1,100 to 1,300) |\n"
            "| odd     | 600          | ≤ 500 **missed** |                        |\n"
            "| lacking | not measured | ≥ 7              |                        |\n"
            "\nA note.\n",
        )

    def test_a_name_stays_text(self) -> None:
        escaped = 'a\\|b \\<i> & "c" \\*d\\* \\\\ é'
        self.assertEqual(as_markdown(sample(ODD)).count(escaped), 3)

    def test_the_summary_hides_nothing(self) -> None:
        self.assertEqual(
            summary(sample()),
            "Targets: 1 met, 1 missed, 1 not measured. Sections that failed: gpu.",
        )


class Json(unittest.TestCase):
    def test_it_holds_figures_targets_and_failures(self) -> None:
        read = json.loads(as_json(sample(ODD)))
        rows = read["sections"]["warm"][0]["rows"]
        self.assertEqual(rows[ODD]["Ours"], {"value": 600, "at_most": 500, "met": False})
        self.assertEqual(rows["lacking"]["Ours"], {"value": None, "at_least": 7, "met": None})
        self.assertEqual(rows["good"]["Theirs"], {"value": 1200, "quartiles": [1100, 1300]})
        self.assertEqual((read["machine"], read["failures"]), ({"CPU": ODD}, {"gpu": ODD}))
        self.assertEqual(read["targets"], {"met": 1, "missed": 1, "not_measured": 1})


class Chart(unittest.TestCase):
    def test_bars_and_targets_share_one_scale(self) -> None:
        shapes = list(ElementTree.fromstring(as_svg(sample())))
        bars = [shape.attrib for shape in shapes if shape.get("class") == "bar"]
        ticks = [float(shape.attrib["x"]) + 1 for shape in shapes if shape.get("class") == "target"]
        left, scale = float(bars[0]["x"]), float(bars[0]["width"]) / 300
        self.assertEqual([round(float(bar["width"]) / scale) for bar in bars], [300, 1200, 600])
        self.assertEqual([round((x - left) / scale) for x in ticks], [400, 500, 7])

    def test_a_name_stays_text_and_a_miss_is_marked(self) -> None:
        texts = [shape.text for shape in ElementTree.fromstring(as_svg(sample(ODD)))]
        for text in ('a|b <i> & "c" *d* \\   é', "600, missed", "300", "not measured"):
            self.assertIn(text, texts)

    def test_zeros_and_empty_tables_can_be_drawn(self) -> None:
        tables = [Table("Zero", "", ["n"], {"a": {"n": Figure(0)}}), Table("Empty", "", ["n"])]
        texts = list(ElementTree.fromstring(as_svg(Report({}, [], {"s": tables}))).itertext())
        self.assertIn("Zero", texts)
        self.assertNotIn("Empty", texts)
