"""Private stand-ins for checkpointers and caches, so that a trace reads the user's and writes to none of them.

`storage` hands out the stand-ins. `saver` is the one for a checkpointer: it writes to `tables` of its own, in one of
the `formats`, and reads through an `overlay` of those tables on the `original`, which is what the user's held.
"""

from statelab.recording.private_storage.saver import PrivateSaver, kind_of
from statelab.recording.private_storage.storage import PrivateStorage, private_options

__all__ = ["PrivateSaver", "PrivateStorage", "kind_of", "private_options"]
