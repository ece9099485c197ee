"""Chromium and Firefox behind the same few methods, so that one set of tests runs in both.

Playwright drives only its own build of Firefox, so the one on the PATH is driven through WebDriver BiDi.
"""

import json
import re
import shutil
import subprocess
import tempfile
import time
from base64 import b64decode
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psutil
from tests.browser.jupyter import PATIENCE_MS, browsing
from websockets.sync.client import connect

WIDTH, HEIGHT = 1366, 768
_KEY_CODES = {"Enter": "\ue007", "Control": "\ue009", "Home": "\ue011", "ArrowRight": "\ue014"}  # WebDriver's.


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


class Chromium:
    """`requests` has each address that the page asked for, and `errors` each error in its console."""

    def __init__(self, page):
        self._page = page
        self.requests, self.errors = [], []
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda entry: entry.type == "error" and self.errors.append(entry.text))

    def open(self, url):
        self._page.goto(url)

    def evaluate(self, function, *arguments):
        return self._page.evaluate(f"given => ({function})(...given)", list(arguments))

    def click(self, x, y):
        self._page.mouse.click(x, y)

    def press(self, *keys):
        self._page.keyboard.press("+".join(keys))

    def count(self, role, name=None):
        """How many elements have this role, and exactly this accessible name if one is given."""
        pattern = None if name is None else re.compile(f"^{re.escape(name)}$")
        return self._page.get_by_role(role, name=pattern).count()

    def screenshot(self):
        return self._page.screenshot()


class Firefox:
    """The same as `Chromium`."""

    def __init__(self, socket):
        self._socket, self._numbers = socket, count()
        self.requests, self.errors = [], []
        self._send("session.new", capabilities={})
        self._tab = self._send("browsingContext.create", type="tab")["context"]
        self._send("browsingContext.setViewport", context=self._tab, viewport={"width": WIDTH, "height": HEIGHT})
        self._send("session.subscribe", events=["network.beforeRequestSent", "log.entryAdded"], contexts=[self._tab])

    def open(self, url):
        self._send("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def evaluate(self, function, *arguments):
        expression = f"(async () => JSON.stringify(await ({function})(...{json.dumps(arguments)}) ?? null))()"
        answer = self._send("script.evaluate", expression=expression, target={"context": self._tab}, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return json.loads(answer["result"]["value"])

    def click(self, x, y):
        move = {"type": "pointerMove", "x": round(x), "y": round(y)}
        self._act("pointer", [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}])

    def press(self, *keys):
        codes = [_KEY_CODES.get(key, key) for key in keys]
        down = [{"type": "keyDown", "value": code} for code in codes]
        self._act("key", down + [{"type": "keyUp", "value": code} for code in reversed(codes)])

    def count(self, role, name=None):
        wanted = {"role": role} if name is None else {"role": role, "name": name}
        locator = {"type": "accessibility", "value": wanted}
        return len(self._send("browsingContext.locateNodes", context=self._tab, locator=locator)["nodes"])

    def screenshot(self):
        return b64decode(self._send("browsingContext.captureScreenshot", context=self._tab)["data"])

    def _act(self, device, actions):
        self._send(
            "input.performActions", context=self._tab, actions=[{"type": device, "id": device, "actions": actions}]
        )

    def _send(self, method, **parameters):
        """Send a command and return its result. Events that arrive in the meantime are noted."""
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (message := json.loads(self._socket.recv(PATIENCE_MS / 1000))).get("id") != number:
            event = message["params"]
            if message["method"] == "network.beforeRequestSent":
                self.requests.append(event["request"]["url"])
            elif event["level"] == "error":
                self.errors.append(event["text"])
        assert message["type"] == "success", message
        return message["result"]


@contextmanager
def chromium():
    with browsing(HEIGHT) as page:
        yield Chromium(page)


@contextmanager
def firefox():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        log = Path(profile, "firefox.log")
        command = [find_firefox(), "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
        with log.open("w") as out, psutil.Popen(command, stdout=out, stderr=subprocess.STDOUT) as process:
            try:
                with connect(f"{_address_in(log, process)}/session", max_size=None, proxy=None) as socket:
                    yield Firefox(socket)
            finally:
                with suppress(psutil.NoSuchProcess):
                    process.terminate()


def _address_in(log, process):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not (found := re.search(r"listening on (ws://127\.0\.0\.1:\d+)\s", log.read_text())):
        assert process.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.1)
    return found[1]
