"""Opening models by the names that users type."""

from collections.abc import Iterable
from dataclasses import replace

from jostle.errors import ConfigError, suggest
from jostle.models.base import Model
from jostle.models.options import ModelOptions
from jostle.models.pretrained import require_local_extra

_KINDS = ("ollama", "openai", "hf")


class Catalog:
    """Opens each name once, so that all who use a model share its weights and its slots.

    `options.base_url` is the address of the `targets`. A second model on another kind of server,
    such as an Ollama judge beside a vLLM target, is found at its own default address.
    """

    def __init__(
        self, options: ModelOptions | None = None, targets: Iterable[str | Model] = ()
    ) -> None:
        self._options = options or ModelOptions()
        targets = list(targets)
        self._open = {model.name: model for model in targets if not isinstance(model, str)}
        kinds = {name.partition("/")[0] for name in targets if isinstance(name, str)}
        self._addressed = {"openai"} if "openai" in kinds else {"openai", "ollama"}

    def __call__(self, name: str | Model) -> Model:
        if not isinstance(name, str):
            return name
        if name not in self._open:
            addressed = name.partition("/")[0] in self._addressed
            options = self._options if addressed else replace(self._options, base_url=None)
            self._open[name] = open_model(name, options)
        return self._open[name]


def open_model(name: str, options: ModelOptions | None = None) -> Model:
    """`ollama/NAME`, `openai/NAME`, `hf/REPO_OR_FOLDER` or `practice`.

    A served model's name may end in its own address: `openai/qwen@http://127.0.0.1:8000`.
    """
    options = options or ModelOptions()
    check_model_name(name)
    kind, _, rest = name.partition("/")
    model_id, has_address, address = rest.partition("@http")
    if has_address:
        options = replace(options, base_url=f"http{address}")
    if kind == "ollama":
        from jostle.models.ollama import OllamaModel

        return OllamaModel(model_id, options)
    if kind == "openai":
        from jostle.models.openai import OpenAIModel

        return OpenAIModel(model_id, options)
    require_local_extra(f"the in-process model {name}")
    from jostle.models.local import LocalModel

    return LocalModel(name, options)


def check_model_name(name: str) -> str:
    kind, _, rest = name.partition("/")
    if "@" in rest.partition("@http")[2]:
        raise ConfigError("a model's name is shown in reports: put the password in --base-url")
    if name == "practice" or (kind in _KINDS and rest):
        return name
    meant = [f"{known}/{rest}" for known in _KINDS] if rest else ["practice", f"ollama/{name}"]
    raise ConfigError(
        f"model {name!r} must be ollama/NAME, openai/NAME, hf/REPO_OR_FOLDER or practice: "
        + suggest(name, meant)
    )
