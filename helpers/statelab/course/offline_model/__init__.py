"""A rule-based stand-in for a chat model. It answers only from the messages that it receives."""

from statelab.course.offline_model.chat import OfflineChatModel

__all__ = ["OfflineChatModel"]
