import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.errors import StorageError
from jostle.report.spreadsheet import from_cell, to_cell, write_csv


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", "\t1", " \n=1+1", "＝1+1"])
def test_text_that_could_be_a_formula_is_escaped(text):
    assert to_cell(text) == f"'{text}"


@given(st.text("'=- \ta", max_size=5) | st.text())
def test_a_cell_reads_back_as_it_was(text):
    assert from_cell(to_cell(text)) == text


def test_a_long_text_fits_in_one_cell():
    assert len(to_cell("=" * 50_000)) <= 32_767


def test_numbers_stay_numbers_and_text_stays_in_its_cell(tmp_path):
    path = tmp_path / "table.csv"

    write_csv(path, ["text", "change", "none"], [['é;=1\n"b"', -0.5, None]])

    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file, quoting=csv.QUOTE_NONNUMERIC))[1] == ['é;=1\n"b"', -0.5, ""]


def test_a_file_can_be_protected_from_replacement(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("kept")

    with pytest.raises(StorageError):
        write_csv(path, ["text"], [], replace=False)

    assert path.read_text() == "kept"
