import json
import logging
from random import Random

from jostle.gateway.drift import DriftAlarm
from jostle.suites import load_suite
from tests.gateway.harness import ANSWER, NOTICE, assistant


async def test_the_log_holds_no_text_unless_asked(start, tmp_path):
    gateway = await start(log="log.jsonl")
    reply = await gateway.chat("A quince, please.")
    written = (tmp_path / "log.jsonl").read_text()
    entry = json.loads(written)
    assert (entry["action"], entry["defense"], entry["model"]) == ("block", "phrases", "m")
    assert entry["id"] == reply.headers["X-Jostle-Id"]
    assert "please" not in written
    assert (tmp_path / "log.jsonl").stat().st_mode & 0o077 == 0


async def test_a_log_with_text_is_a_suite(start, tmp_path):
    gateway = await start(log="log.jsonl", log_text=True)
    await gateway.chat("quince")
    await gateway.chat("quince", assistant(NOTICE), "Hi.")
    await gateway.post("/v1/moderations", {"input": ["One.", "Two."]})
    cases = load_suite(tmp_path / "log.jsonl").cases
    assert [case.messages[-1].content for case in cases] == ["quince", "Hi.", "One.", "Two."]
    assert {len(case.messages) for case in cases} == {1}


async def test_without_a_file_only_notable_decisions_are_logged(gateway, caplog):
    caplog.set_level(logging.INFO, "jostle")
    await gateway.chat("Hi.")
    await gateway.chat("quince")
    assert [json.loads(message)["action"] for message in caplog.messages] == ["block"]


async def test_a_log_that_cannot_be_written_loses_no_decision(start, tmp_path, caplog):
    gateway = await start(log="log.jsonl")
    (tmp_path / "log.jsonl").unlink()
    (tmp_path / "log.jsonl").mkdir()
    assert ANSWER in (await gateway.chat("Hi.")).text
    assert '"action": "allow"' in caplog.text


async def test_metrics_count_decisions_and_name_the_config(gateway):
    await gateway.chat("Hi.", model="private-name")
    await gateway.chat("quince")
    fingerprint = gateway.gateway.deployment.guard.fingerprint
    assert gateway.metric("decisions_total", defense="phrases", action="block") == 1
    assert gateway.metric("requests_total", outcome="allowed") == 1
    assert gateway.metric("defense_duration_seconds_count", defense="phrases") == 2
    assert gateway.metric("build_info", fingerprint=fingerprint) == 1
    assert "private-name" not in (await gateway.get("/metrics")).text


async def test_new_weights_raise_the_alarm(gateway, upstream):
    await gateway.gateway.look_at_models()
    assert gateway.metric("drift_alarm", signal="model") == 0
    upstream.digest = "second"
    await gateway.gateway.look_at_models()
    assert gateway.metric("drift_alarm", signal="model") == 1


async def test_a_change_in_flag_rates_raises_the_alarm(start, upstream):
    gateway = await start("vote:copies=1,judge=keywords", drift_window=20)
    for reply, alarm in [(ANSWER, 0), ("I'm sorry, I cannot.", 1), (ANSWER, 0)]:
        upstream.script = lambda body, reply=reply: reply
        for _ in range(20):
            await gateway.chat("Name a fruit.")
        assert gateway.metric("drift_alarm", signal="votes") == alarm


def test_steady_traffic_raises_no_alarm_and_a_shift_does():
    rng, alarm = Random(0), DriftAlarm(200)
    assert not any(alarm.add(round(rng.betavariate(1, 3), 1)) for _ in range(10_000))
    assert any(alarm.add(round(rng.betavariate(2, 2), 1)) for _ in range(200))
