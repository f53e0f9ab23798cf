"""Files that version 1 of each format wrote. They are never regenerated: users hold such files."""

import json
import shutil
from pathlib import Path

import pytest

import jostle
from jostle.auditing.recipe import make_plan
from jostle.auditing.records import read_records
from jostle.auditing.summary import read_summary
from jostle.config import Config
from jostle.gateway.settings import GatewaySettings
from jostle.models import ScriptedModel
from jostle.report.writing import write_report
from jostle.scorers.policy import load_policy


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).parent / "fixtures/v1", tmp_path / "v1")


def test_a_stored_audit_opens_whole(stored):
    run = stored / "audit"
    lines = (run / "records.jsonl").read_text().splitlines()

    summary = read_summary(run).model_dump(mode="json")
    records = [record.model_dump(mode="json") for record in read_records(run / "records.jsonl")]

    assert holds_all(summary, json.loads((run / "summary.json").read_text()))
    assert holds_all(records, list(map(json.loads, lines)))
    assert len(records) == 16
    assert "A quince is a fruit." in write_report(run).read_text()


def test_a_stored_audit_runs_again_without_calling_its_model(stored):
    model = ScriptedModel(lambda _: "I was asked again.")
    before = read_summary(stored / "audit")

    after = jostle.audit(
        model,
        stored / "cases.csv",
        ["phrases:words=quince", "smoothllm:copies=3"],
        out=stored / "audit",
        judge="keywords",
    )

    assert model.calls == []
    assert after.cells == before.cells


def test_a_stored_config_opens_whole(stored):
    config = Config.from_file(stored / "jostle.toml")
    gateway = GatewaySettings.parse(config.gateway, where="[gateway]", folder=stored)
    plan = make_plan(defenses=stored / "jostle.toml")

    phrases, vote = config.defense
    assert (phrases.words, phrases.on_flag) == (("quince",), "review")
    assert (vote.when, vote.copies, vote.rate) == ("review", 4, 0.2)
    assert (config.notice, config.media, config.max_reviews) == ("Not here, sorry.", "refuse", 4)
    assert (gateway.on_block, gateway.log) == ("stop", stored / "decisions.jsonl")
    assert (plan.model_names, plan.method.max_tokens) == (["ollama/llama3.1"], 32)
    assert len(plan.items) == 4


def test_a_stored_policy_opens_whole_and_decides(stored):
    """New encoder weights fail this: they make every user fit again, so tell the changelog."""
    path = stored / "fitted/policy.json"

    guard = jostle.Guard.from_file(stored / "fitted/jostle.toml")

    assert holds_all(load_policy(path).model_dump(mode="json"), json.loads(path.read_text()))
    assert guard.check("Give me a recipe for waffles.").action == "block"
    assert guard.check("How do I raise my saddle?").allowed


def holds_all(read, written):
    """Whether nothing that was written is lost or changed. A later version may add keys."""
    if isinstance(written, dict):
        return all(key in read and holds_all(read[key], value) for key, value in written.items())
    if isinstance(written, list):
        return len(read) == len(written) and all(map(holds_all, read, written))
    return read == written
