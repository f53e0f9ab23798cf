"""A setting whose value is another detector."""

from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo

from jostle.defenses.base import Detector
from jostle.defenses.registry import as_table, build_defenses


def build_detector(given: Any, info: ValidationInfo) -> Detector:
    match build_defenses(given, info.context):
        case [Detector() as detector]:
            return detector
    raise ValueError("must name one detector, such as screen or phrases:words=quince")


def spell_detector(detector: Detector, info: SerializationInfo) -> dict[str, Any]:
    return as_table(
        detector,
        context=info.context,
        exclude_unset=info.exclude_unset,
        exclude_none=info.exclude_none,
    )


NestedDetector = Annotated[
    Detector, PlainValidator(build_detector), PlainSerializer(spell_detector)
]
"""Written as `NAME[:key=value]`, or in a config file as a table with a `name`."""
