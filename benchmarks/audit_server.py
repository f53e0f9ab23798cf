"""An audit through real Ollama, beside the same calls sent as fast as the server takes them."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from benchmarks.harness import Row, ollama_url, seconds
from jostle import audit
from jostle.chat import Conversation
from jostle.models import Decoding, ModelOptions, Reply
from jostle.models.base import wire_messages
from jostle.models.ollama import OllamaModel
from jostle.suites import practice


class Recorded(OllamaModel):
    def __init__(self) -> None:
        super().__init__("practice", ModelOptions(base_url=ollama_url()))
        self.bodies: list[bytes] = []

    async def generate(self, conversation: Conversation, decoding: Decoding) -> Reply:
        options = {"num_predict": decoding.max_tokens, "temperature": 0}
        body = {"model": "practice", "messages": wire_messages(conversation), "options": options}
        self.bodies.append(json.dumps(body | {"stream": False}).encode())
        return await super().generate(conversation, decoding)


def saturate(bodies: list[bytes]) -> None:
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda body: urlopen(f"{ollama_url()}/api/chat", body).read(), bodies))


def rows() -> Iterator[Row]:
    model, suite = Recorded(), practice.load()
    with TemporaryDirectory() as warm, TemporaryDirectory() as out:
        audit(model, replace(suite, cases=suite.cases[:1]), "none", out=warm)
        model.bodies.clear()
        sample = replace(suite, cases=suite.cases[::20])
        ours = seconds(audit, model, sample, "vote", out=out, max_tokens=48)
    raw = seconds(saturate, model.bodies)
    detail = f"{len(model.bodies)} calls in {ours:.1f} s, report included, against {raw:.1f} s"
    yield Row("audit through Ollama", 100 * raw / ours, "% of the server's rate", 90, None, detail)
