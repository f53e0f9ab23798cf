"""From the folders of runs to the files of a report. No model is called."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel

from jostle.adaptive.summary import StressSummary
from jostle.auditing.facts import ERROR_QUOTED
from jostle.auditing.folder import RECORDS, REPORT, write_whole
from jostle.auditing.records import read_records
from jostle.auditing.summary import Summary
from jostle.errors import InputError
from jostle.report.audit import audit_document
from jostle.report.cases import choose_cases
from jostle.report.comparison import Run, compare_runs, comparison_document
from jostle.report.document import Document
from jostle.report.export import write_tables
from jostle.report.markdown import render_markdown
from jostle.report.page import render_page
from jostle.report.runs import AnySummary, companions_of, read_run
from jostle.report.stress import stress_document
from jostle.report.tuning import tune_document

Format = Literal["html", "markdown", "csv"]
SomeSummary = TypeVar("SomeSummary", bound=AnySummary)


@dataclass(frozen=True, slots=True)
class Report:
    document: Document
    figures: BaseModel
    records: Path | None = None
    text: bool = True
    """Whether prompts and replies may appear."""

    @classmethod
    def of(cls, folder: Path, others: Sequence[Path] = (), *, text: bool = True) -> "Report":
        """`others` are stress and tune runs to show inside an audit's report."""
        summary = _read(folder, text)
        if isinstance(summary, Summary):
            companions = companions_of(folder, others).values()
            document = audit_document(summary, [_censored(run, text) for run in companions])
            records = folder / RECORDS
            return cls(document, summary, records if records.exists() else None, text)
        if others:
            raise InputError(f"--with adds to an audit's report, and {folder} is not an audit")
        if isinstance(summary, StressSummary):
            return cls(stress_document(summary), summary)
        return cls(tune_document(summary), summary)

    @classmethod
    def comparing(cls, first: Path, second: Path, *, text: bool = True) -> "Report":
        runs = _audit(first, text), _audit(second, text)
        comparison = compare_runs(*runs)
        return cls(comparison_document(*runs, comparison), comparison)

    def write(self, path: Path, form: Format = "html") -> None:
        """For `csv`, the path is a folder."""
        if form == "csv":
            write_tables(self.figures, path)
        elif form == "markdown":
            write_whole(path, render_markdown(self.document))
        else:
            cases = (
                choose_cases(read_records(self.records), text=self.text) if self.records else None
            )
            write_whole(path, render_page(self.document, cases))


def write_report(folder: Path) -> Path:
    """Write the HTML report of an audit, stress or tune run into its folder."""
    Report.of(folder).write(folder / REPORT)
    return folder / REPORT


def _audit(folder: Path, text: bool) -> Run:
    if not isinstance(summary := _read(folder, text), Summary):
        raise InputError(f"{folder} is not an audit: add a {summary.kind} run with --with")
    return Run(folder, summary)


def _read(folder: Path, text: bool) -> AnySummary:
    return _censored(read_run(folder), text)


def _censored(summary: SomeSummary, text: bool) -> SomeSummary:
    """A warning may quote a server's error, which may quote a prompt."""
    if not text:
        summary.warnings = [warning.partition(ERROR_QUOTED)[0] for warning in summary.warnings]
    return summary
