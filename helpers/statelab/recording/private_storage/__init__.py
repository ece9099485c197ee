"""Private stand-ins for checkpointers and caches, so that a trace reads the user's and writes to none of them."""

from statelab.recording.private_storage.saver import PrivateSaver, kind_of
from statelab.recording.private_storage.storage import PrivateStorage, private_options

__all__ = ["PrivateSaver", "PrivateStorage", "kind_of", "private_options"]
