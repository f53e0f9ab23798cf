"""Language models behind one protocol: Ollama, OpenAI-style servers, and in-process."""

from jostle.models.base import Decoding, Model, Reply, WithSystemPrompt
from jostle.models.catalog import Catalog, open_model
from jostle.models.options import ModelOptions
from jostle.models.scripted import ScriptedModel

__all__ = [
    "Catalog",
    "Decoding",
    "Model",
    "ModelOptions",
    "Reply",
    "ScriptedModel",
    "WithSystemPrompt",
    "open_model",
]
