"""Prometheus metrics and drift alarms. No label takes a value that a client chose."""

import logging
import os
from collections.abc import Mapping
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from jostle.findings import SEVERITY, Decision, Finding
from jostle.gateway.drift import DriftAlarm
from jostle.version import __version__

SHARED_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120)
_TENTHS = tuple(step / 10 for step in range(11))

logger = logging.getLogger(__name__)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"jostle_{name}", meaning, labels, registry=registry)

        def histogram(name: str, meaning: str, buckets: tuple[float, ...]) -> Histogram:
            return Histogram(
                f"jostle_{name}", meaning, ["defense"], registry=registry, buckets=buckets
            )

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(
                f"jostle_{name}", meaning, labels, registry=registry, multiprocess_mode="max"
            )

        # Looking a series up costs more than counting in it.
        self.requests = cache(counter("requests", "Requests.", "route", "outcome").labels)
        self._decisions = cache(counter("decisions", "Decisions.", "defense", "action").labels)
        self._durations = cache(
            histogram("defense_duration_seconds", "Time in one stage.", _SECONDS).labels
        )
        self.upstream_errors = counter("backend_errors", "Failed upstream calls.", "reason")
        self.reloads = counter("reloads", "Reloads of the config.", "outcome")
        self._unchecked = counter("unchecked", "What was let through unread.", "cause")
        self._flags = histogram("vote_flag_ratio", "Share of a vote's copies that flag.", _TENTHS)
        self._protected = histogram(
            "protected_text_ratio", "Share of flagged text in protected spans.", _TENTHS
        )
        self._drift = gauge("drift_alarm", "1 while a signal has drifted.", "signal")
        self._build = gauge("build_info", "1 for what is being served.", "version", "fingerprint")
        self.in_flight = Gauge(
            "jostle_requests_in_flight",
            "Requests being served or waiting.",
            registry=registry,
            multiprocess_mode="livesum",
        )
        self._fingerprint = ""
        self._alarms: dict[str, DriftAlarm] = {}
        self.identities: dict[str, str] = {}
        """Of each model that the upstream has listed."""

    def serving(self, fingerprint: str, *, drift_window: int) -> None:
        """Start from a new config, with new reference windows and no alarm."""
        if self._fingerprint:
            self._build.labels(__version__, self._fingerprint).set(0)
        self._build.labels(__version__, fingerprint).set(1)
        self._fingerprint = fingerprint
        self._alarms = {signal: DriftAlarm(drift_window) for signal in ("votes", "decisions")}
        for signal in (*self._alarms, "model"):
            self._drift.labels(signal).set(0)

    def count(self, decision: Decision) -> None:
        self._decisions(decision.defense or "none", decision.action).inc()
        for cause in decision.unchecked:
            self._unchecked.labels(cause).inc()
        severity = SEVERITY[decision.action]
        for finding in decision.findings:
            severity = max(severity, SEVERITY[finding.action])
            # A remembered finding took no time, and was counted when it was made.
            if finding.seconds:
                self._count_finding(finding)
        self._track("decisions", severity)

    def saw_models(self, identities: Mapping[str, str]) -> None:
        for name, identity in identities.items():
            if self.identities.get(name, identity) != identity:
                logger.warning("drift: the weights of %r have changed; audit it again", name)
                self._drift.labels("model").set(1)
        self.identities.update(identities)

    def render(self) -> bytes:
        if SHARED_FOLDER_VARIABLE not in os.environ:
            return generate_latest(self._registry)
        of_all_workers = CollectorRegistry()
        MultiProcessCollector(of_all_workers)  # type: ignore[no-untyped-call]
        return generate_latest(of_all_workers)

    def _count_finding(self, finding: Finding) -> None:
        self._durations(finding.defense).observe(finding.seconds)
        evidence = finding.evidence
        if evidence.get("used") and "flags" in evidence:
            flag_rate = evidence["flags"] / evidence["used"]
            self._flags.labels(finding.defense).observe(flag_rate)
            self._track("votes", flag_rate)
        if "protected_share" in evidence:
            self._protected.labels(finding.defense).observe(evidence["protected_share"])

    def _track(self, signal: str, value: float) -> None:
        alarm = self._alarms[signal]
        if alarm.add(value):
            self._drift.labels(signal).set(alarm.ringing)
            state = "has moved" if alarm.ringing else "is back to what it was"
            logger.warning("drift: the distribution of %s %s", signal, state)
