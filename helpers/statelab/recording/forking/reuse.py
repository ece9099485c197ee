"""Give a model call its recorded reply, where its request is unchanged."""

import threading
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage

from statelab.model.copying import freeze
from statelab.model.records import ModelCall, Step
from statelab.model.sameness import same
from statelab.recording.forking.requests import Form, Request


@dataclass(frozen=True, slots=True, eq=False)
class Exchange:
    """What a call of a trace keeps, so that a fork can give its reply again."""

    request: Request
    place: Hashable  # The task that made the call, in terms that are the same in a fork.
    by_router: bool
    answer: Any = None  # A ChatResult, chunks or events, by the request's form. None unless the reply was complete.


class Replies:
    """The recorded replies that one run may use. Each is given once, as the model gave it once."""

    def __init__(self, calls: Iterable[ModelCall] = ()) -> None:
        self._unused: dict[Hashable, list[Exchange]] = {}
        self._latest_settings: dict[int, Mapping[str, Any]] = {}  # By the id of the model.
        self._lock = threading.Lock()  # Parallel nodes run on threads.
        for call in calls:
            exchange = call._exchange
            if exchange is not None and exchange.answer is not None:
                self._unused.setdefault(exchange.request.outline(), []).append(exchange)

    def request(
        self, model: BaseChatModel, messages: tuple[BaseMessage, ...], options: Mapping[str, Any], form: Form
    ) -> Request:
        """A snapshot of a request. An agent sends the same tools every time, so unchanged settings are shared."""
        settings = {
            "identity": model._identifying_params,
            "standard": model._get_ls_params(**options),  # It has the temperature even where the identity is empty.
            "options": options,
        }
        latest = self._latest_settings.get(id(model))
        if latest is None or not _is_unchanged(settings, latest):
            latest = self._latest_settings[id(model)] = freeze(settings)
        return Request(model, vars(model).copy(), latest, messages, form)

    def take(self, request: Request, place: Hashable) -> Any:
        """The answer to the earliest unused call with this request, or None.

        Parallel tasks may ask the same thing in any order, so a call that was made in the same place comes first.
        """
        if not self._unused:
            return None
        with self._lock:
            candidates = self._unused.get(request.outline(), [])
            for exchange in sorted(candidates, key=lambda each: each.place != place):
                if request.repeats(exchange.request):
                    candidates.remove(exchange)
                    return exchange.answer
        return None


# Set while a trace that can be forked is running.
REPLIES: ContextVar[Replies | None] = ContextVar("statelab_replies", default=None)


def calls_in(steps: Iterable[Step]) -> Iterator[ModelCall]:
    """The model calls that were made during these steps, in subgraphs too."""
    for step in steps:
        for task in step.tasks:
            if task.carried_over:
                continue  # It ran in an earlier step.
            yield from task.calls
            for subgraph in task.subgraphs:
                yield from calls_in(subgraph.steps)


def is_by_router(call: ModelCall) -> bool:
    """Whether a task's router made the call, and not its node."""
    return call._exchange is not None and call._exchange.by_router


def _is_unchanged(settings: Any, snapshot: Any) -> bool:
    try:
        return bool(settings == snapshot)  # On the schemas of many tools, this is far quicker than `same`.
    except Exception:
        return same(settings, snapshot)
