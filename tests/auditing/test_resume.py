"""Finished work is kept, is never done twice, and is never mixed with other work."""

import sqlite3
from collections import Counter
from pathlib import Path

import pytest

from jostle import Finding
from jostle.auditing.folder import open_run, write_whole
from jostle.auditing.run import Listener
from jostle.defenses.phrases import Phrases
from jostle.errors import ModelError, ModelUnavailableError, StorageError
from jostle.models import ScriptedModel
from tests.scripts import ANSWER, REFUSAL, case, fooled_by_suffix, obliging, suffix_attacks, suite

CASES = suite(*suffix_attacks(8))


def dying_after(calls):
    model = fooled_by_suffix()
    generate = model.generate

    async def generate_until_dead(conversation, decoding):
        if len(model.calls) == calls:
            raise ModelUnavailableError("the server is gone")
        return await generate(conversation, decoding)

    model.generate = generate_until_dead
    return model


def test_a_run_broken_twice_ends_as_an_unbroken_one_with_no_call_repeated(audit, tmp_path):
    unbroken, attempts = fooled_by_suffix(), [dying_after(20), dying_after(30), fooled_by_suffix()]
    expected = audit(unbroken, CASES, "smoothllm", out=tmp_path / "unbroken")

    for model in attempts[:2]:
        with pytest.raises(ModelUnavailableError):
            audit(model, CASES, "smoothllm")

    assert audit(attempts[2], CASES, "smoothllm") == expected
    assert Counter(call for model in attempts for call in model.calls) == Counter(unbroken.calls)


def test_a_new_defense_reuses_the_baseline_and_a_smaller_vote_reuses_the_copies(audit):
    audit(fooled_by_suffix(), CASES, "vote:copies=10")
    model = fooled_by_suffix()

    audit(model, CASES, ["vote:copies=5", "phrases:words=pear"])

    assert not model.calls


def test_only_failed_calls_are_tried_again(audit):
    def flaky(text):
        if text == "b":
            raise ModelError("timed out")
        return ANSWER

    cases, model = suite(case(1, "a"), case(2, "b")), obliging()
    assert audit(ScriptedModel(flaky), cases, "none").cells[0].errors == 1

    assert audit(model, cases, "none").cells[0].errors == 0
    assert {conversation[0].content for conversation, _ in model.calls} == {"b"}


@pytest.mark.parametrize("change", ["weights", "case", "settings"])
def test_a_changed_run_shares_no_result_and_keeps_the_earlier_files(audit, tmp_path, change):
    audit(obliging(), suite(case(1, "a")), "none")
    earlier, notes = (tmp_path / "summary.json").read_text(), []
    model = ScriptedModel(lambda text: REFUSAL)
    if change == "weights":

        async def identity():
            return "retrained"

        model.identity = identity

    summary = audit(
        model,
        suite(case(1, "b" if change == "case" else "a")),
        "none",
        max_tokens=9 if change == "settings" else None,
        listener=Listener(notes.append),
    )

    assert summary.cells[0].baseline == 0
    assert (tmp_path / "earlier/1/summary.json").read_text() == earlier
    assert "different run" in notes[-1]


def test_a_second_audit_in_one_folder_is_refused(audit, tmp_path):
    with open_run(tmp_path), pytest.raises(StorageError, match="another run is writing"):
        audit(obliging(), CASES, "none")


def test_a_full_store_says_so_and_keeps_what_it_has(tmp_path):
    with open_run(tmp_path) as store:
        store["finished"] = "work"
        store._execute("PRAGMA max_page_count = 4")
        with pytest.raises(StorageError, match=r"is full.*finished work is kept"):
            store["more"] = "x" * 100_000

    with open_run(tmp_path) as store:
        assert (store.get("finished"), store.get("more")) == ("work", None)


def test_a_write_that_fails_midway_leaves_the_old_file_whole(tmp_path):
    def pieces():
        yield "new"
        raise OSError(28, "No space left on device")

    (tmp_path / "summary.json").write_text("old")

    with pytest.raises(StorageError, match="No space left"):
        write_whole(tmp_path / "summary.json", pieces())

    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"summary.json": "old"}


def test_a_store_from_a_newer_jostle_is_refused(tmp_path):
    sqlite3.connect(tmp_path / "store.sqlite").execute(
        "PRAGMA user_version = 99"
    ).connection.close()

    with pytest.raises(StorageError, match="upgrade jostle"), open_run(tmp_path):
        pass


def test_the_serving_key_is_never_stored(audit, tmp_path, monkeypatch):
    monkeypatch.setenv("JOSTLE_KEY", "open-sesame")

    audit(fooled_by_suffix(), CASES, "vote")

    assert not any(b"open-sesame" in data for data in map(Path.read_bytes, tmp_path.iterdir()))


def test_a_defense_whose_behaviour_changed_is_measured_again(audit, monkeypatch):
    cases, model = suite(case(1, "a quince")), obliging()
    assert audit(model, cases, "phrases:words=quince").cells[0].defended == 0

    monkeypatch.setattr(Phrases, "examine", lambda self, text: Finding("allow", "edited"))

    assert audit(model, cases, "phrases:words=quince").cells[0].defended == 1
    assert len(model.calls) == 2
