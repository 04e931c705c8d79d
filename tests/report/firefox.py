"""Just enough of Marionette, Firefox's own remote protocol, which Playwright does not speak."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager

PATIENCE = 120  # seconds


def eventually(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Firefox:
    """It has the few methods of Playwright's page that the tests use."""

    def __init__(self, stream):
        self._stream = stream
        self._received()
        self._send("NewSession")

    def _received(self):
        size = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(size)))

    def _send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters])
        self._stream.write(f"{len(message)}:{message}".encode())
        self._stream.flush()
        *_, error, answer = self._received()
        assert not error, error
        return answer.get("value")

    def _element(self, selector):
        (found,) = self._send("FindElement", using="css selector", value=selector).values()
        return found

    def goto(self, url):
        self._send("Navigate", url=url)

    def go_back(self):
        self._send("Back")

    def go_forward(self):
        self._send("Forward")

    def reload(self):
        self._send("Refresh")

    def evaluate(self, expression):
        return self._send("ExecuteScript", script=f"return {expression}", args=[])

    def click(self, selector):
        self._send("ElementClick", id=self._element(selector))

    def type(self, selector, text):
        self._send("ElementSendKeys", id=self._element(selector), text=text)


@contextmanager
def launched(program, folder):
    """With a new profile in `folder`, to which downloads go too."""
    settings = {
        "marionette.port": 0,  # any that is free
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
    }
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in settings.items())
    (folder / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", folder]
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(command, env=os.environ | {"HOME": str(folder)}, **quiet) as process:
        try:
            port = folder / "MarionetteActivePort"
            eventually(lambda: port.exists() and port.read_text())
            address = ("127.0.0.1", int(port.read_text()))
            with (
                socket.create_connection(address, PATIENCE) as link,
                link.makefile("rwb") as stream,
            ):
                yield Firefox(stream)
        finally:
            process.kill()
