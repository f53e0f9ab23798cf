"""A document as one HTML file that loads nothing and runs only its own script."""

import re
from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from jostle.report.cases import Cases
from jostle.report.document import Document

# Where a line may break inside a name such as `vote:rate=0.1,copies=10`.
_BREAKS = re.compile(r"(?<=[:,+=/])(?=[a-z])")


def render_page(document: Document, cases: Cases | None = None) -> Iterator[str]:
    environment = Environment(
        loader=PackageLoader("jostle.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["pieces"] = _BREAKS.split
    style, script = _asset("page.css"), _asset("page.js")
    policy = (
        f"default-src 'none'; script-src '{_digest(script)}'; style-src '{_digest(style)}'; "
        # The plots' own colours and strokes.
        "style-src-attr 'unsafe-inline'; base-uri 'none'; form-action 'none'"
    )
    return environment.get_template("page.html").generate(
        document=document,
        cases=cases,
        style=style,
        script=script,
        policy=policy,
    )


def _asset(name: str) -> str:
    return (files("jostle.report") / "assets" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"
