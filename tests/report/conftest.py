"""Headless browsers. `open_page(report)` opens a copy of the file alone, and returns a `Page`."""

import base64
import json
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.support.wait import WebDriverWait

CHROMIUM_FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--hide-scrollbars",
    "--disable-extensions", "--disable-features=SpareRendererForSitePerProcess,BackForwardCache",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]  # fmt: skip


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"needs {names[0]}")


def chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium", "chromium-browser")
    for flag in CHROMIUM_FLAGS:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    driver = webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))
    allowed = {"behavior": "allow", "downloadPath": str(downloads)}
    driver.execute_cdp_cmd("Browser.setDownloadBehavior", allowed)
    return driver


def firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.enable_bidi = True
    options.set_preference("network.dns.disabled", True)
    options.set_preference("dom.ipc.processPrelaunch.enabled", False)  # spares idle processes
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    driver = webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))
    driver.errors = []
    driver.script.add_javascript_error_handler(lambda entry: driver.errors.append(entry.text))
    return driver


BROWSERS = {"chromium": chromium, "firefox": firefox}


@dataclass
class Page:
    driver: webdriver.Remote
    downloads: Path

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def find_all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def wait(self, condition):
        """What `condition()` returns, once that is true."""
        return WebDriverWait(self.driver, 60, 0.05).until(lambda _: condition())

    def click(self, element):
        """With the pointer, clear of the bar at the top. `element` may be a selector."""
        element = self.find(element) if isinstance(element, str) else element
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def saved(self, name):
        """The bytes of a download, once it has ended."""
        path = self.downloads / name
        self.wait(lambda: path.exists() and path.stat().st_size)
        content = path.read_bytes()
        path.unlink()
        return content

    def pdf(self):
        """The page printed on A4, not shrunk to fit."""
        if self.driver.name != "firefox":  # `print_page` would give up after 10 s on a busy machine
            a4 = {"paperWidth": 8.27, "paperHeight": 11.69}
            return base64.b64decode(self.driver.execute_cdp_cmd("Page.printToPDF", a4)["data"])
        options = PrintOptions()
        options.page_width, options.page_height, options.shrink_to_fit = 21.0, 29.7, False
        return base64.b64decode(self.driver.print_page(options))

    def errors(self):
        """Since the last call: Chromium's whole console, or Firefox's uncaught errors."""
        if self.driver.name == "firefox":
            found, self.driver.errors = self.driver.errors, []
            return found
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def requests(self):
        """What was asked for since the last call, besides the page itself. Chromium only."""
        events = (json.loads(e["message"])["message"] for e in self.driver.get_log("performance"))
        sent = (e["params"] for e in events if e["method"] == "Network.requestWillBeSent")
        own = ("data:", "blob:", self.driver.current_url.partition("#")[0])
        return [url for each in sent if not (url := each["request"]["url"]).startswith(own)]


@pytest.fixture
def no_figures(monkeypatch):
    """For tests of a report's words and tables: drawing takes most of its time."""
    monkeypatch.setattr("surrobench.report.render.render", lambda plot: (b"<svg/>", b"%PDF"))


@pytest.fixture(scope="session")
def open_page(tmp_path_factory):
    """Each browser starts once, and has one tab: a new page replaces the last."""
    folder, started = tmp_path_factory.mktemp("browser"), {}

    def open_copy(report, browser="chromium", width=1400, height=900):
        if browser not in started:
            downloads = Path(tempfile.mkdtemp(dir=folder))
            started[browser] = Page(BROWSERS[browser](downloads), downloads)
        page = started[browser]
        page.errors()
        if browser == "chromium":
            page.requests()
            size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
            page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        else:
            viewport = {"width": width, "height": height}
            page.driver.browsing_context.set_viewport(
                context=page.driver.current_window_handle, viewport=viewport
            )
        page.driver.get(Path(shutil.copy(report, tempfile.mkdtemp(dir=folder))).as_uri())
        return page

    yield open_copy
    for page in started.values():
        page.driver.quit()
