"""Notice when Python code reaches the network, on any thread and through any client that uses `socket`."""

import socket
import ssl
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any

# Sending is watched as well as connecting, because a client keeps its connections open from one request to the next.
_SOCKET_METHODS = ("connect", "connect_ex", "send", "sendall", "sendto", "sendmsg", "sendfile")
_KERNEL_PACKAGES = ("ipykernel", "jupyter_client", "zmq", "tornado.platform", "debugpy", "_pydevd_bundle")
# An event loop wakes itself through a pair of sockets. On Windows, that pair is a TCP connection.
_SELF_PIPE_FUNCTIONS = ("_write_to_self", "socketpair", "_fallback_socketpair")

_lock = threading.Lock()
_listeners: list[Callable[[], None]] = []
_patches = ExitStack()


@contextmanager
def network_watched(reached: Callable[[], None]) -> Iterator[None]:
    """Call `reached()` whenever the network is used, or an attempt is made, during the block. Nothing is blocked."""
    with _lock:
        if not _listeners:
            for owner, name in _ways_out():
                _patch(owner, name)
        _listeners.append(reached)
    try:
        yield
    finally:
        with _lock:
            _listeners.remove(reached)
            if not _listeners:
                _patches.close()


def _ways_out() -> list[tuple[Any, str]]:
    ways: list[tuple[Any, str]] = [(socket.socket, name) for name in _SOCKET_METHODS if hasattr(socket.socket, name)]
    ways += [(ssl.SSLSocket, "send"), (ssl.SSLSocket, "write"), (socket, "getaddrinfo")]
    if sys.platform == "win32":
        # The default event loop there does not call the socket's own methods.
        from asyncio.windows_events import IocpProactor

        ways += [(IocpProactor, "connect"), (IocpProactor, "send"), (IocpProactor, "sendto")]
    return ways


def _patch(owner: Any, name: str) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def watched(*args: Any, **kwargs: Any) -> Any:
        caller = sys._getframe(1)
        is_kernels = str(caller.f_globals.get("__name__")).startswith(_KERNEL_PACKAGES)
        is_wake_up = caller.f_code.co_name in _SELF_PIPE_FUNCTIONS or (name.startswith("send") and _is_pair(args[0]))
        if not is_kernels and not is_wake_up:
            for reached in list(_listeners):
                reached()
        return original(*args, **kwargs)

    if name in vars(owner):
        _patches.callback(setattr, owner, name, original)
    else:
        _patches.callback(delattr, owner, name)
    setattr(owner, name, watched)


def _is_pair(sender: Any) -> bool:
    """Whether it is one end of a `socketpair`, whose other end has no address."""
    try:
        return isinstance(sender, socket.socket) and not sender.getpeername()
    except OSError:
        return False
