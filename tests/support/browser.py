"""The report in the system's Chromium."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from support import programs

# Text without coloured fringes makes a smaller screenshot.
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-lcd-text"]


@contextmanager
def chromium():
    # Playwright itself turns off Chromium's updates, sync and other background traffic.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=programs.need("chromium"), args=_FLAGS)


@contextmanager
def opened(browser, file, fragment="", **options):
    """The page. It may load nothing but that file, and raise no error."""
    options.setdefault("viewport", {"width": 1280, "height": 900})
    page = browser.new_page(**options)
    requests, troubles = set(), []
    page.on("request", lambda request: requests.add(request.url.partition("#")[0]))
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda message: troubles.append(message.text))
    try:
        page.goto(file.as_uri() + fragment)
        yield page
    finally:
        page.close()
    assert requests == {file.as_uri()}
    assert troubles == []


@contextmanager
def report_of(place):
    """Writes the report beside the checkout, and opens it."""
    file = place.path.with_name("report.html")
    place.ok("report", "--output", file)
    with chromium() as launched, opened(launched, file) as page:
        yield page
