"""
title: jostle
description: Asks a jostle gateway about each conversation before the model sees it.
license: Apache-2.0
"""

import aiohttp
from pydantic import BaseModel, Field

UNAVAILABLE = "The safety filter is unavailable, so this message was not sent."


class Filter:
    class Valves(BaseModel):
        gateway_url: str = Field(
            default="http://127.0.0.1:11435", description="Where `jostle serve` listens."
        )
        api_key: str = Field(default="", description="One of the gateway's keys, if it has any.")
        timeout_seconds: float = 300
        priority: int = Field(default=0, description="Filters run from the lowest to the highest.")

    def __init__(self):
        self.valves = self.Valves()

    async def inlet(self, body: dict, __user__: dict | None = None) -> dict:
        """Sees what the user typed. Open WebUI shows a raised error in place of a reply."""
        question = {
            "input_type": "request",
            "model": body.get("model"),
            "structured_messages": body.get("messages"),
            "tools": body.get("tools"),
            "request_data": {"user_api_key_end_user_id": (__user__ or {}).get("id")},
        }
        verdict = await self._ask(question)
        if verdict.get("action") != "NONE":
            raise RuntimeError(verdict.get("blocked_reason", UNAVAILABLE))
        return body

    async def request(self, body: dict, __user__: dict | None = None) -> dict:
        """Newer versions also call this, once documents and tool results have been added."""
        return await self.inlet(body, __user__)

    async def _ask(self, question: dict) -> dict:
        try:
            async with aiohttp.request(
                "POST",
                f"{self.valves.gateway_url.rstrip('/')}/beta/litellm_basic_guardrail_api",
                json=question,
                headers={"x-api-key": self.valves.api_key},
                timeout=aiohttp.ClientTimeout(total=self.valves.timeout_seconds),
                raise_for_status=True,
            ) as response:
                return await response.json()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise RuntimeError(UNAVAILABLE) from error
