"""The chat model of the lessons: the offline stand-in, or the real model that STATELAB_MODEL names."""

import os
import re
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from langchain_core.language_models import BaseChatModel

from statelab.course.offline_model import OfflineChatModel

SETTING = "STATELAB_MODEL"

_FORM = re.compile(r"(?P<provider>[\w-]+):(?!//)(?P<name>(?:(?!://)\S)+?)(?:@(?P<address>https?://[^\s@]+))?")
# Other providers' integrations report a missing key themselves, or need none.
_KEYS = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}
# How LangChain names the package of a provider that is not installed.
_PIP_ADVICE = re.compile(r"`pip install (?P<package>\w[\w-]*)`")


class ModelSettingError(RuntimeError):
    """STATELAB_MODEL names a model that cannot be used."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}\nTo use the offline model instead, unset {SETTING}.")


def chat_model(*, offline: bool = False) -> BaseChatModel:
    """Return a LangChain chat model. By default it is a rule-based stand-in that needs no key and no network.

    The stand-in answers only from the messages that it receives. It recalls what you state ("I'm Ada", "I live in
    Leeds", "my favourite colour is green"), quotes your first or last message, counts messages and summarises. After
    `bind_tools` it calls the tool whose name and description share most words with your request, over several rounds
    if need be: "add 3 and 4, then multiply by 5".

    For a real model, set the environment variable STATELAB_MODEL to `provider:model`, or for an OpenAI-compatible
    server to `openai:model@http://127.0.0.1:8080/v1`. A missing package, key or server raises an error that says so.
    `offline=True` gives the stand-in whatever the setting.
    """
    setting = os.environ.get(SETTING, "").strip()
    return OfflineChatModel() if offline or not setting else _real_model(setting)


def _real_model(setting: str) -> BaseChatModel:
    form = _FORM.fullmatch(setting)
    if not form or form["name"].startswith("@"):
        # The value is not quoted, in case a key was pasted into it.
        raise ModelSettingError(
            f"{SETTING} must have the form provider:model, or openai:model@http://127.0.0.1:8080/v1 for a local server."
        )
    provider, address = form["provider"].lower(), form["address"]
    if provider == "openai":
        address = address or os.environ.get("OPENAI_API_BASE") or os.environ.get("OPENAI_BASE_URL")
    key_name = _KEYS.get(provider, "")
    key = os.environ.get(key_name)
    options: dict[str, Any] = {"base_url": address} if address else {}
    if key_name and not key:
        if not address:
            raise ModelSettingError(f"{SETTING} is {setting}, which needs a key. Set {key_name}.")
        # A local server wants no key, but the client will not start without one.
        options["api_key"] = "none"
    try:
        # Imported here so that the offline model does not wait for it.
        from langchain.chat_models import init_chat_model

        model: BaseChatModel = init_chat_model(form["name"], model_provider=provider, **options)
    except Exception as error:
        if isinstance(error, ImportError) and (advice := _PIP_ADVICE.search(str(error))):
            package = advice["package"]
            # %pip installs into the kernel's own environment, from any folder. A terminal's pip may be another one.
            raise ModelSettingError(
                f"{SETTING} is {setting}, which needs the package {package}. Run this in a new cell, then try again:\n"
                f"    %pip install {package}"
            ) from None
        raise ModelSettingError(f"{SETTING} is {setting}, which LangChain could not set up. {error}") from error
    if address:
        _check_server(address, key if provider == "openai" else None, expects_key=provider == "openai")
    return model


def _check_server(address: str, key: str | None, *, expects_key: bool) -> None:
    """Fail here, by name, and not later with "Connection error" from inside a node."""
    try:
        request = Request(f"{address.rstrip('/')}/models")
        if key:
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        urlopen(request, timeout=5).close()
    except HTTPError as error:
        error.close()
        # Any other status shows that a server is there. Not every server lists its models.
        if error.code == 401 and expects_key:
            cause = "refused the key in" if key else "wants a key. Set"
            raise ModelSettingError(f"The server at {address} {cause} OPENAI_API_KEY.") from None
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", type(error).__name__)
        raise ModelSettingError(
            f"No server answers at {address} ({cause}). Start it, or correct the address."
        ) from None
