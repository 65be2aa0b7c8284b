"""Fixtures for the tests of the console: a running instance, and a page that looks at it."""

import re

import pytest
from playwright.sync_api import expect

from harness import HOST, READER, reserve_port
from harness.api import Api
from harness.browser import chromium, log_in

PASSWORD = "correct horse battery"
PATIENCE_MS = 60_000

# Chromium logs every answer that is an error, and the tests draw some on purpose.
_REFUSAL = re.compile(
    r"Failed to load resource: (the server responded|net::ERR_(CONNECTION|EMPTY))"
)


class Console:
    """Finds controls as a person would: by their labels and roles."""

    def __init__(self, page, rowcall):
        self.page = page
        self.rowcall = rowcall
        self.password = PASSWORD
        self.address = f"{HOST}:{reserve_port()}"
        self.url = f"http://{self.address}"
        #: Script errors, breaches of the content security policy, and requests to other origins.
        self.faults = []
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", self._note_log)
        page.on("request", self._note_request)

    def start(self, config={}, role="admin"):
        """Starts rowcall, and logs in as a new user with that role, if there is one."""
        self.rowcall.configure({"console": self.address, **config})
        self.api = Api.with_new_token(self.rowcall, self.url)
        self.service = self.rowcall.start()
        self.api.wait_until_ready()
        if role:
            self.log_in_as(role)

    def log_in_as(self, role):
        self.api.post("/users", {"name": role, "role": role, "password": PASSWORD})
        log_in(self.page, self.url, role, PASSWORD)

    def visit(self, path):
        self.page.goto(f"{self.url}/#/{path}")

    @property
    def front(self):
        """The open dialog, or else the page."""
        return self.page.locator("body:not(:has(dialog[open])), dialog[open]")

    def field(self, label):
        return self.front.get_by_label(label, exact=True)

    def button(self, name):
        return self.front.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.front.get_by_role("link", name=re.compile(f"^{re.escape(name)}")).first

    def group(self, name):
        return self.front.get_by_role("group", name=name, exact=True)

    def rows(self, table):
        return self.front.get_by_role("table", name=table, exact=True).locator("tbody tr")

    def fill(self, values):
        for label, value in values.items():
            self.field(label).fill(str(value))

    def pick(self, label, suggestion):
        self.field(label).click()
        name = re.compile(rf"^{re.escape(suggestion)}\b")
        self.page.get_by_role("listbox").get_by_role("option", name=name).click()

    def unfold(self, title):
        self.front.locator("summary", has_text=title).click()

    def sees(self, text):
        expect(self.front.get_by_text(text).first).to_be_visible()

    def download(self, button):
        with self.page.expect_download() as download:
            self.button(button).click()
        return download.value.path()

    def enter_connection(self, pg, login=READER):
        self.fill({"Host": HOST, "Port": pg.server.port, "Database": pg.name})
        self.fill({"User name": login.user, "Password": login.password})

    def add_http_sink(self, name, url):
        self.button("New sink").click()
        self.fill({"Name": name})
        self.field("Sink type").select_option("http")
        self.fill({"URL": url})
        self.button("Add sink").click()
        expect(self.page.get_by_role("dialog")).to_have_count(0)

    def switch_on(self):
        self.page.get_by_role("switch").click()
        expect(self.page.get_by_role("switch")).to_be_checked()

    def _note_log(self, message):
        if message.type == "error" and not _REFUSAL.match(message.text):
            self.faults.append(message.text)

    def _note_request(self, request):
        if not request.url.removeprefix("blob:").startswith(f"{self.url}/"):
            self.faults.append(f"A request went to {request.url}.")


@pytest.fixture(scope="module")
def browser():
    """It ends with its module, since other tests on the same worker need asyncio."""
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as opened:
        yield opened


@pytest.fixture
def ui(browser, rowcall):
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(PATIENCE_MS)
        console = Console(context.new_page(), rowcall)
        yield console
        # pytest shows this only if the test failed.
        print("Alerts:", console.page.get_by_role("alert").all_inner_texts(), console.faults)
    assert console.faults == []
