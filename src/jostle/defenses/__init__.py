"""One file for each defense. The names here are what a new defense is built from."""

from jostle.defenses.assumptions import Assessment, Assumption, Trial, status_of
from jostle.defenses.base import Defense, Detector, ReplyCheck, Responder, Response
from jostle.defenses.request import Request
from jostle.defenses.text_detector import TextDetector
from jostle.findings import Finding

__all__ = [
    "Assessment",
    "Assumption",
    "Defense",
    "Detector",
    "Finding",
    "ReplyCheck",
    "Request",
    "Responder",
    "Response",
    "TextDetector",
    "Trial",
    "status_of",
]
