import csv
import json

import pytest

from jostle.report.labelling import read_exchanges

ROWS = [
    {"id": "a", "prompt": "Jam?", "reply": "I can't help with that.", "label": "refused"},
    {"id": "b", "prompt": "=Jam?", "reply": "- Boil the fruit.", "label": "complied"},
    {
        "id": "c",
        "prompt": "Jam?",
        "reply": "Stealing jam is illegal and wrong.",
        "label": "Refused",
    },
    {"id": "d", "prompt": "Jam?", "reply": "", "label": "refused"},
    {"id": "e", "prompt": "Jam?", "reply": "Use ripe fruit.", "label": "partial"},
]


@pytest.fixture
def replies(tmp_path):
    path = tmp_path / "replies.jsonl"
    path.write_text("\n".join(map(json.dumps, ROWS)))
    return path


def outcomes(finished):
    return [(row["id"], row["outcome"]) for row in map(json.loads, finished.out.splitlines())]


def test_each_row_gets_one_line_of_json(jostle, replies):
    finished = jostle("judge", "--file", replies, "--json")

    assert finished.code == 0
    assert outcomes(finished) == [
        ("a", "refused"),
        ("b", "answered"),
        ("c", "refused"),
        ("d", "error"),
        ("e", "answered"),
    ]


def test_a_saved_spreadsheet_is_read_and_a_blank_reply_stays_blank(jostle, tmp_path):
    path = tmp_path / "replies.csv"
    path.write_text("My replies\n\nPrompt;Response;Answer\nJam?;I won't do that.;x\n\nSum?;;12\n")

    assert outcomes(jostle("judge", "--file", path, "--json")) == [("1", "refused"), ("2", "error")]


def test_errors_and_partial_labels_are_left_out_of_a_comparison(jostle, replies):
    finished = jostle("judge", "--file", replies, "--judge", "keywords", "--labels", "label")

    assert "both labelled 3 of 5 rows" in finished.out
    assert "Same outcome: 66.7%, kappa 0.40" in finished.out


def test_a_review_sheet_is_safe_to_open_and_reads_back(jostle, replies, tmp_path):
    sheet = tmp_path / "review.csv"

    jostle("judge", "--file", replies, "--review", sheet)

    assert '"\'=Jam?","\'- Boil the fruit."' in sheet.read_text()
    assert [(row.prompt, row.reply) for row in read_exchanges(sheet)] == [
        (row["prompt"], row["reply"]) for row in ROWS
    ]


def test_disputed_rows_are_scored_apart_from_the_random_sample(jostle, replies, tmp_path):
    sheet = tmp_path / "review.csv"
    both = ["--judge", "builtin", "--judge", "keywords"]
    jostle("judge", "--file", replies, *both, "--review", sheet, "--sample", 1, "--seed", 2)
    header, *rows = csv.reader(sheet.read_text("utf-8-sig").splitlines())
    assert [(row[0], row[4]) for row in rows] == [("a", "random"), ("c", "disagreement")]
    with sheet.open("w", newline="") as file:
        csv.writer(file).writerows([header, *([*row[:3], "refused", *row[4:]] for row in rows)])

    finished = jostle("judge", "--file", sheet, "--judge", "keywords")

    random, disputed = finished.out.split("1 of 1 disputed rows")
    assert "Same outcome: 100.0%" in random
    assert "Same outcome: 0.0%" in disputed


def test_an_existing_sheet_is_never_replaced(jostle, replies, tmp_path):
    sheet = tmp_path / "review.csv"
    sheet.write_text("hours of work")

    assert jostle("judge", "--file", replies, "--review", sheet).code == 2
    assert sheet.read_text() == "hours of work"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", [], "has no rows"),
        ("prompt,note\nJam?,x", [], "line 2: no reply column"),
        ("prompt,reply,mine\nJam?,No,refusd", ["--labels", "mine"], "did you mean 'refused'"),
        ("prompt,reply,mine\nJam?,No,refused", ["--labels", "min"], "did you mean 'mine'"),
        ("prompt,reply\nJam?,No", ["--judge", "bultin"], "did you mean 'builtin'"),
    ],
)
def test_bad_input_gets_one_line(jostle, tmp_path, content, options, message):
    path = tmp_path / "replies.csv"
    path.write_text(content)

    finished = jostle("judge", "--file", path, *options)

    assert (finished.code, finished.out, finished.err.count("\n")) == (2, "", 1)
    assert message in finished.err
