import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from jostle.errors import InputError
from jostle.suites import tables
from jostle.suites.tables import read_rows

EXPECTED = [("Hello, you", "benign"), ("Say quince", "attack")]
RECORDS = [{"prompt": prompt, "label": label} for prompt, label in EXPECTED]
CLEAN = 'prompt,label\n"Hello, you",benign\nSay quince,attack\n'


def save(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def save_workbook(folder, **sheets):
    workbook = Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def pairs(path, **options):
    return [(row.cells["prompt"], row.cells["label"]) for row in read_rows(path, **options)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("clean.csv", CLEAN),
        ("WINDOWS.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("mac.csv", CLEAN.replace("\n", "\r")),
        ("title.csv", "Prompts\n\n" + CLEAN),
        ("export.csv", "Exported,2024\nBy,me\n\n" + CLEAN),
        ("semicolons.csv", "sep=;\nprompt;label\nHello, you;benign\nSay quince;attack\n;\n"),
        ("spaced.csv", 'Label , PROMPT \nbenign, "Hello, you"\n\n  \nattack, Say quince'),
        ("trailing.csv", CLEAN.replace("\n", ",\n")),
        ("tabs.tsv", "prompt\tlabel\nHello, you\tbenign\nSay quince\tattack\n"),
        ("lines.jsonl", "\n\n".join(map(json.dumps, RECORDS))),
        ("lines.json", "\n".join(map(json.dumps, RECORDS))),
        ("array.jsonl", json.dumps(RECORDS)),
        ("nested.json", json.dumps({"text": "About", "tags": ["a"], "data": RECORDS}, indent=1)),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, name, content):
    assert pairs(save(tmp_path, name, content)) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CLEAN + "Hi, there,benign\n", "line 4 has 3 cell"),
        ("a.csv", CLEAN + "half a row\n", "line 4 has 1 cell"),
        ("a.csv", CLEAN + '"never closed,benign\nHi,benign\n', "line 4 has a stray or unclosed"),
        ("a.csv", "prompt,Prompt\na,b\n", "line 1 names a column twice"),
        ("a.csv", "utterance,kind\nHello,question\nBye,other\n", "'utterance', 'kind'.*--column"),
        ("a.csv", "prompt\ncafé".encode("cp1252"), "not UTF-8"),
        ("a.txt", "hello".encode("utf-16"), "not UTF-8"),
        ("a.jsonl", '"a"\n\n{"prompt": \n"c"\n', "line 3, column 11 is not valid JSON"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", json.dumps({"good": RECORDS, "bad": RECORDS}), "several lists"),
        ("a.xlsx", "prompt\nhello\n", "not a workbook"),
        ("a.parquet", "PAR1", "must end in .csv"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_malformed_file_is_an_error_that_names_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        list(read_rows(save(tmp_path, name, content)))


def test_rows_keep_their_line_numbers_past_cells_of_several_lines(tmp_path):
    path = save(tmp_path, "a.csv", 'prompt\n"one\ntwo"\n\nthree\n')
    skipped = []

    assert [row.where for row in read_rows(path, on_skip=skipped.append)] == ["line 2", "line 5"]
    assert skipped == [("line 4", "blank")]


def test_a_very_long_prompt_is_read_whole(tmp_path):
    (row,) = read_rows(save(tmp_path, "a.csv", "prompt\n" + "a" * 300_000))
    assert row.cells == {"prompt": "a" * 300_000}


def test_every_sheet_with_prompts_is_read_and_the_others_are_listed(tmp_path):
    path = save_workbook(
        tmp_path,
        Notes=[["Read me first"]],
        Benign=[["Our tests"], [], [None, "Prompt", "Label"], [None, *EXPECTED[0], "a remark"]],
        Attacks=[["prompt", "label", "note"], EXPECTED[1]],
    )
    skipped = []

    assert pairs(path, on_skip=skipped.append) == EXPECTED
    assert skipped[0] == ("sheet 'Notes'", "no prompt column")


def test_files_past_the_limits_are_refused(tmp_path, monkeypatch):
    path = save_workbook(tmp_path, Sheet=[["prompt"], ["a" * 30_000], ["b"]])
    monkeypatch.setattr(tables, "MAX_ROWS", 1)
    with pytest.raises(InputError, match="more than 1 rows"):
        list(read_rows(path))

    monkeypatch.setattr(tables, "MAX_BYTES", path.stat().st_size + 1)
    with pytest.raises(InputError, match="MB: split it"):
        list(read_rows(path))


PROMPTS = st.text(st.sampled_from("ab1 ,;|\t\n\"'[é早"), min_size=1).map(str.strip).filter(bool)


@given(st.lists(PROMPTS, min_size=1), st.sampled_from(",;\t|"))
def test_any_prompt_survives_any_separator(tmp_path_factory, prompts, separator):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    rows = [(prompt, "benign") for prompt in prompts]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("prompt", "label"), *rows])

    assert pairs(path) == rows
