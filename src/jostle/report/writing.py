"""From a run's folder to its report."""

from pathlib import Path

from jostle.auditing.folder import REPORT, write_whole
from jostle.auditing.summary import read_summary
from jostle.report.audit import audit_document
from jostle.report.page import render_page


def write_report(folder: Path) -> Path:
    write_whole(folder / REPORT, render_page(audit_document(read_summary(folder))))
    return folder / REPORT
