"""STATELAB_MODEL switches to a real model, or says why it cannot. Every server here is a mock on loopback."""

import socket
import sys

import pytest
from tests.course.mock_openai import mock_openai

from statelab.course.models import ModelSettingError, chat_model


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    for name in ("STATELAB_MODEL", "OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_API_BASE", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server():
    with mock_openai() as mock:
        yield mock


def test_the_default_is_the_stand_in():
    assert chat_model().invoke("Hello").response_metadata["model_name"] == "statelab-offline"


@pytest.mark.parametrize("models_status", [200, 404])
def test_a_local_server_needs_only_the_one_setting(server, monkeypatch, models_status):
    server.models_status = models_status
    monkeypatch.setenv("STATELAB_MODEL", f"openai:tiny:1b@{server.address}")
    assert chat_model().invoke("Hello").text == "From the mock."
    [(path, _, body)] = server.seen
    assert (path, body["model"], body["messages"][0]["content"]) == ("/v1/chat/completions", "tiny:1b", "Hello")


def test_a_provider_is_reached_with_its_usual_variables(server, monkeypatch):
    monkeypatch.setenv("STATELAB_MODEL", "openai:large")
    monkeypatch.setenv("OPENAI_BASE_URL", server.address)
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    chat_model().invoke("Hello")
    assert server.seen[0][1] == "Bearer made-up"


def test_offline_ignores_the_setting(server, monkeypatch):
    monkeypatch.setenv("STATELAB_MODEL", f"openai:tiny@{server.address}")
    assert chat_model(offline=True).invoke("Hello").text == "Hello."
    assert not server.seen


@pytest.mark.parametrize(
    ("setting", "missing", "message"),
    [
        ("openai:large", None, "needs a key. Set OPENAI_API_KEY"),
        ("groq:large", "langchain_groq", "%pip install langchain-groq\n"),
        ("ollama:large", "langchain_ollama", "%pip install langchain-ollama\n"),
        ("google_genai:large", "langchain_google_genai", "%pip install langchain-google-genai\n"),
        ("opneai:large", None, "Unsupported provider='opneai'"),
        ("large", None, "must have the form provider:model"),
        ("openai:", None, "must have the form provider:model"),
    ],
)
def test_a_setting_that_cannot_work_says_why(monkeypatch, setting, missing, message):
    monkeypatch.setenv("STATELAB_MODEL", setting)
    if missing:
        monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(ModelSettingError, match=f"(?s){message}.*unset STATELAB_MODEL"):
        chat_model()


def test_a_server_that_is_not_running_is_named(monkeypatch):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"
        monkeypatch.setenv("STATELAB_MODEL", f"openai:tiny@{address}")
        with pytest.raises(ModelSettingError, match=f"No server answers at {address}"):
            chat_model()


@pytest.mark.parametrize(("key", "message"), [("", "wants a key"), ("made-up", "refused the key")])
def test_a_server_that_turns_the_key_down_is_named(server, monkeypatch, key, message):
    server.models_status = 401
    monkeypatch.setenv("STATELAB_MODEL", f"openai:tiny@{server.address}")
    monkeypatch.setenv("OPENAI_API_KEY", key)
    with pytest.raises(ModelSettingError, match=message):
        chat_model()
