from xml.etree import ElementTree

from jostle.auditing.summary import read_summary
from jostle.report.evidence import evidence_plots


def drawn(folder, figures, family="plain"):
    entry = read_summary(folder).ledger[0]
    ledger = [entry.model_copy(update={"figures": figures, "family": family})]
    return [plot for block in evidence_plots(ledger) for plot in block.plots]


def test_any_defense_gets_plots_of_bounded_size_from_its_figures(helpful):
    many = [number / 20_000 for number in range(20_000)]
    figures = {
        "survival": many,
        "tipping_point": 0.5,
        "attack_scores": many,
        "benign_scores": many,
        "traces": [[0, share] for share in many],
        "cut": 0.5,
        "sweep": [
            {"setting": "depth", "value": x, "caught": x, "false_alarms": None} for x in many
        ],
    }

    plots = drawn(helpful, figures)

    kinds = [plot.title.partition(":")[0] for plot in plots]
    assert kinds == ["Per-copy survival", "Score overlap", "Monitor traces", "Sweep of depth"]
    assert max(len(plot.svg) for plot in plots) < 50_000


def test_figures_of_another_shape_are_passed_over(helpful):
    assert not drawn(helpful, {"survival": "high"})


def test_a_name_in_a_plot_stays_text(helpful):
    [plot] = drawn(helpful, {"survival": [1]}, r"$\x$ <b>早")

    assert r"$\x$ <b>早 (1)" in ElementTree.fromstring(plot.svg).itertext()
