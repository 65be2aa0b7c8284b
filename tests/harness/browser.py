import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Page, sync_playwright


@contextmanager
def chromium() -> Iterator[Browser]:
    """The Chromium on PATH, headless. While it is open, this thread cannot use asyncio."""
    program = shutil.which("chromium")
    if program is None:
        raise FileNotFoundError("There is no chromium on PATH. Run ./dev setup.")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic"]
        ) as browser,
    ):
        yield browser


def log_in(page: Page, url: str, name: str, password: str) -> None:
    """Leaves the page on the overview."""
    page.goto(url)
    page.get_by_label("User name").fill(name)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Log in").click()
    page.get_by_role("heading", name="Sources", exact=True).wait_for()
