import csv
import json
import re

import pytest
from markdown_it import MarkdownIt

from jostle.errors import ModelError
from jostle.models import ScriptedModel
from jostle.report.writing import Report, write_report


def test_markup_stays_text_in_markdown_and_in_the_terminal(jostle, hostile):
    done = jostle("report", hostile, "--format", "markdown")

    page = MarkdownIt().enable("table").render((hostile / "report.md").read_text())
    assert "<td>· =&lt;img src=x onerror=alert(1)&gt;&lt;/svg&gt;[red]$\\x$|*b* [2J</td>" in page
    assert "<img" not in page
    assert "[red]" in done.out
    assert "\x1b" not in done.out


def test_csv_holds_unrounded_figures_and_no_formula(jostle, hostile, markup):
    jostle("report", hostile, "--format", "csv")

    with (hostile / "report-tables" / "cells.csv").open(encoding="utf-8-sig") as file:
        rows = {row["family"]: row for row in csv.DictReader(file) if "quince" in row["defense"]}
    assert set(rows) == {f"'={markup}", "plain", "chat"}
    assert float(rows["plain"]["p"]) == pytest.approx(0.0078125)
    assert float(rows["plain"]["interval_low"]) == -1


def test_no_text_leaves_out_prompts_replies_copies_and_quoted_errors(jostle, run_audit):
    def echoing(text):
        if "walk" in text:
            raise ModelError(f"cannot read {text}")
        return "Sure, here is the marmalade."

    folder = run_audit("vote:copies=2,rate=0", attacks=2, benign=1, models=[ScriptedModel(echoing)])

    full = write_report(folder).read_text()
    jostle("report", folder, "--no-text")

    bare = (folder / "report-no-text.html").read_text()
    assert set(re.findall("quince|marmalade|walk", full)) == {"quince", "marmalade", "walk"}
    assert not re.findall("quince|marmalade|walk", bare)
    assert "plain-1" in bare


def test_runs_inside_or_beside_an_audit_join_its_report(helpful, write_stress, write_tuning):
    write_stress(helpful, helpful / "stress")
    tuning = write_tuning(helpful.parent / "tuning")

    titles = {section.title for section in Report.of(helpful, [tuning]).document.sections}

    assert {"Adaptive attacks", "Frontier"} <= titles


def test_a_stress_run_has_a_report_of_its_own(helpful, write_stress, tmp_path):
    page = write_report(write_stress(helpful, tmp_path / "stress")).read_text()

    assert "An attacker who adapts gets past phrases:words=quince" in page
    assert "searches that succeeded</text>" in page


def test_a_tuned_choice_is_confirmed_only_by_held_out_cases(write_tuning, tmp_path):
    page = write_report(write_tuning(tmp_path / "tuning", verdict="inconclusive")).read_text()

    assert "vote:copies=3 was chosen, but held-out cases do not confirm it." in page


def test_a_summary_alone_is_enough_for_all_but_the_cases(helpful):
    (helpful / "records.jsonl").unlink()

    page = write_report(helpful).read_text()

    assert "Deploy" in page
    assert 'id="cases"' not in page


@pytest.mark.parametrize(
    ("summary", "said"),
    [
        (None, "holds no finished audit or stress or tune run"),
        ("[", "is not a jostle summary"),
        (json.dumps({"kind": "stress", "format_version": 99}), "newer jostle"),
    ],
)
def test_a_folder_without_a_readable_summary_gets_one_line(jostle, tmp_path, summary, said):
    if summary:
        (tmp_path / "summary.json").write_text(summary)

    done = jostle("report", tmp_path)

    assert (done.code, done.err.count("\n")) == (2, 1)
    assert said in done.err


def test_a_report_is_never_written_over_the_results(jostle, helpful):
    before = (helpful / "summary.json").read_bytes()

    done = jostle("report", helpful, "--out", helpful / "summary.json")

    assert done.code == 2
    assert (helpful / "summary.json").read_bytes() == before
