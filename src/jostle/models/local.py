"""A transformers model in this process. Concurrent calls are batched."""

import asyncio
import sys
import threading
import time
from functools import cached_property
from random import Random

from jinja2 import TemplateError

from jostle.chat import Conversation, defuse_markers
from jostle.concurrency import Batcher
from jostle.errors import ModelError, PromptTooLongError
from jostle.models.base import Decoding, Reply, split_thinking, wire_messages
from jostle.models.dropout import DropoutEncoder
from jostle.models.generation import Row, batches, decode
from jostle.models.losses import losses_of
from jostle.models.options import ModelOptions
from jostle.models.weights import Weights, load_weights

_Call = tuple[Conversation, Decoding, threading.Event]


class LocalModel:
    def __init__(self, name: str, options: ModelOptions) -> None:
        self.name = name
        self._device = options.device
        self._weights: Weights | None = None
        self._loading = threading.Lock()
        self._batcher: Batcher[_Call, Reply] = Batcher(self._generate_all, limit=144)
        # One text a pass: in bfloat16, batch mates would move each other's score.
        self._scorer: Batcher[str, list[float]] = Batcher(
            lambda texts: [self._score(*texts)], limit=1
        )

    @property
    def weights(self) -> Weights:
        """Loaded on first use, which blocks."""
        with self._loading:
            self._weights = self._weights or load_weights(self.name, self._device)
        return self._weights

    async def generate(self, conversation: Conversation, decoding: Decoding) -> Reply:
        abandoned = threading.Event()
        try:
            return await self._batcher((conversation, decoding, abandoned))
        finally:
            abandoned.set()

    async def token_losses(self, text: str) -> list[float]:
        return await self._scorer(text)

    async def identity(self) -> str:
        return f"{self.name}@{await asyncio.to_thread(lambda: self.weights.version())}"

    def _generate_all(self, calls: list[_Call]) -> list[Reply | ModelError]:
        prepared = [self._prepare(*call) for call in calls]
        for batch in batches([row for row in prepared if isinstance(row, Row)]):
            started = time.perf_counter()
            decode(self.weights.network, batch, self._end_tokens())
            for row in batch:
                row.seconds = (time.perf_counter() - started) / len(batch)
        return [self._reply(row) if isinstance(row, Row) else row for row in prepared]

    def _prepare(
        self, conversation: Conversation, decoding: Decoding, abandoned: threading.Event
    ) -> Row | ModelError:
        try:
            prompt = self._encode(conversation, decoding)
            room = self._room_after(prompt)
        except TemplateError as error:
            return ModelError(f"the chat template of {self.name} refused the messages: {error}")
        except ModelError as error:
            return error
        return Row(prompt, decoding, min(decoding.max_tokens, room), abandoned)

    def _score(self, text: str) -> list[float]:
        tokens = self.weights.tokenizer.encode(defuse_markers(text), add_special_tokens=False)
        self._room_after(tokens)
        return losses_of(self.weights.network, tokens)

    def _room_after(self, prompt: list[int]) -> int:
        context = getattr(self.weights.network.config, "max_position_embeddings", sys.maxsize)
        if len(prompt) >= context:
            raise PromptTooLongError(
                f"the prompt has {len(prompt)} tokens and {self.name} reads {context}: shorten it"
            )
        return context - len(prompt)

    def _encode(self, conversation: Conversation, decoding: Decoding) -> list[int]:
        tokenizer, messages = self.weights.tokenizer, wire_messages(conversation)
        if tokenizer.chat_template:
            switch = {} if decoding.think is None else {"enable_thinking": decoding.think}
            text = tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, **switch
            )
            if messages[-1]["content"].strip() not in text:
                raise ModelError(f"the chat template of {self.name} leaves out the last message")
        else:
            turns = "".join(f"{turn['role'].title()}: {turn['content']}\n" for turn in messages)
            text = f"{tokenizer.bos_token or ''}{turns}Assistant:"
        if decoding.merge_dropout:
            said = (turn["content"] for turn in messages if turn["role"] == "user")
            return self._dropout.encode(text, said, decoding.merge_dropout, Random(decoding.seed))
        tokens: list[int] = tokenizer.encode(text, add_special_tokens=False)
        return tokens

    @cached_property
    def _dropout(self) -> DropoutEncoder:
        return DropoutEncoder(self.weights.tokenizer.backend_tokenizer)

    def _end_tokens(self) -> frozenset[int]:
        ends = self.weights.network.generation_config.eos_token_id
        return frozenset(
            [*(ends if isinstance(ends, list) else [ends]), self.weights.tokenizer.eos_token_id]
        )

    def _reply(self, row: Row) -> Reply:
        raw = self.weights.tokenizer.decode(row.generated, skip_special_tokens=True)
        text, thinking = split_thinking(raw)
        return Reply(text, thinking, not row.ended, len(row.generated), row.seconds)
