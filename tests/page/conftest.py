import json
import shutil
import subprocess
import sys
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

expect.set_options(timeout=30_000)


class Server:
    """`seqal annotate`, as a process of its own."""

    def __init__(self, folder, *options):
        self._folder, self._options, self.port = folder, options, 0
        self.start()

    def start(self, folder=None):
        command = [sys.executable, "-m", "seqal", "annotate", str(folder or self._folder)]
        command += [*self._options, "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.link = self.process.stdout.readline().split()[-1]
        self.port = urlsplit(self.link).port

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def call(self, path, body=None, headers=None):
        """The status and the reply. A body that is not bytes goes as JSON."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=100)
        sent = body if isinstance(body, bytes | None) else json.dumps(body)
        headers = {"Content-Type": "application/json"} | (headers or {})
        try:
            connection.request("GET" if body is None else "POST", path, sent, headers)
            response = connection.getresponse()
            text = response.read().decode()
        finally:
            connection.close()
        return response.status, json.loads(text) if text.startswith("{") else text

    def wait_until_ranked(self, answers):
        for _ in range(900):
            if self.call("/api/state", {})[1]["answers_ranked"] == answers:
                return
            time.sleep(0.1)
        pytest.fail("the trainer never caught up")


@pytest.fixture
def serve():
    servers = []

    def start(project, *options):
        servers.append(Server(project.path, *options))
        return servers[-1]

    yield start
    for server in servers:
        if server.process.poll() is None:
            server.kill()


@pytest.fixture(scope="module")
def browser():
    found = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=QUIET)


@pytest.fixture
def visit(browser):
    """Open a page in a browser of its own, and fail on any script error or outside request."""
    contexts, faults = [], []

    def open_page(server, name=""):
        contexts.append(browser.new_context())
        page, home = contexts[-1].new_page(), f"http://127.0.0.1:{server.port}/"
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(home) or faults.append(sent.url))
        page.goto(f"{home}?name={name}")
        expect(page.locator("#card")).to_be_visible()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
