"""The report in headless Chromium, offline, driven over the DevTools pipe."""

import itertools
import json
import shutil
import subprocess
import time
from pathlib import Path

import pytest

import phasefleet

pytestmark = pytest.mark.system


class Browser:
    def __init__(self, process):
        self._process, self._numbers, self._session = process, itertools.count(1), {}
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)

    def call(self, method, **params):
        number = next(self._numbers)
        request = {"id": number, "method": method, "params": params} | self._session
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._read()).get("id") != number:
            self.events.append(message)
        return message["result"]

    def _read(self):
        message = bytearray()
        while (byte := self._process.stdout.read(1)) not in (b"\0", b""):
            message += byte
        return json.loads(message)

    def value(self, script):
        return self.call("Runtime.evaluate", expression=script, returnByValue=True)["result"].get("value")

    def wait_until(self, script):
        deadline = time.monotonic() + 60
        while not self.value(script):
            assert time.monotonic() < deadline, script
            time.sleep(0.02)


@pytest.fixture
def browser(tmp_path_factory):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.fail("install chromium")
    options = ["--headless", "--no-sandbox", "--disable-background-networking", "--remote-debugging-pipe"]
    options += [
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path_factory.mktemp('profile')}",
    ]
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", chromium, *options]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()


def test_a_crashed_runs_report_plays_and_scrubs_offline(crashed, browser):
    page = Path(phasefleet.write_report(crashed)["report"]).as_uri()
    for domain in ("Runtime", "Network", "Log"):
        browser.call(f"{domain}.enable")
    browser.call(
        "Network.emulateNetworkConditions",
        offline=True,
        latency=0,
        downloadThroughput=-1,
        uploadThroughput=-1,
    )
    browser.call("Page.navigate", url=page)
    browser.wait_until("document.readyState === 'complete' && document.images.length > 0")
    assert browser.value("[...document.images].every((image) => image.naturalWidth > 0)")
    assert browser.value("verdict.textContent") == "stopped: ended early"

    pictures = {browser.value("stage.toDataURL()")}
    browser.value("scrub.value = 40; scrub.dispatchEvent(new Event('input'))")
    assert browser.value("clock.value") == "t = 2.00 s, order 1.000"
    pictures.add(browser.value("stage.toDataURL()"))
    browser.value("pace.value = 4; play.click()")
    browser.wait_until("scrub.value === scrub.max && play.textContent === 'Play'")
    assert browser.value("clock.value").startswith("t = 4.95 s")
    assert len(pictures | {browser.value("stage.toDataURL()")}) == 3

    requests = [
        event["params"]["request"]["url"]
        for event in browser.events
        if event["method"] == "Network.requestWillBeSent"
    ]
    assert [url for url in requests if not url.startswith("data:")] == [page]
    assert not [
        event for event in browser.events if event["method"] in ("Runtime.exceptionThrown", "Log.entryAdded")
    ]
