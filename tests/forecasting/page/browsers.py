"""Chromium and Firefox from PATH, with background network traffic disabled, behind one small interface."""

import shutil
import subprocess
from base64 import b64decode
from contextlib import contextmanager

import pytest

VIEWPORT_HEIGHT = 667
TIMEOUT_SECONDS = 30
OFFLINE_FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "app.update.auto": False,
    "app.update.disabledForTesting": True,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
}


def find_executable(*names):
    """Return the path of the first of `names` that is on PATH, or skip the test."""
    for name in names:
        if path := shutil.which(name):
            return path
    pytest.skip(f"{names[0]} is not on PATH")


def extract_pdf_pages(pdf):
    """Return the text of each page of the PDF bytes."""
    text = subprocess.check_output([find_executable("pdftotext"), "-", "-"], input=pdf).decode()
    return text.split("\f")[:-1]


@contextmanager
def launch_chromium():
    """Yield a Playwright browser. Playwright itself disables background networking, updates and sync."""
    api = pytest.importorskip("playwright.sync_api")
    executable = find_executable("chromium", "chromium-browser")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu", "--disable-quic"])


def launch_firefox():
    """Return a Selenium driver, as Playwright needs its own Firefox build. Given both paths, it downloads nothing."""
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = find_executable("firefox-esr", "firefox")
    options.add_argument("-headless")
    options.enable_bidi = True  # For viewports narrower than the minimum window.
    for name, value in OFFLINE_FIREFOX_PREFERENCES.items():
        options.set_preference(name, value)
    service = webdriver.FirefoxService(find_executable("geckodriver"))
    # geckodriver has no /shutdown endpoint, and Selenium leaks the HTTP error. It terminates the process anyway.
    service.send_remote_shutdown_command = lambda: None
    return webdriver.Firefox(options, service)


class ChromiumTab:
    def __init__(self, page):
        self.page = page
        self.evaluate, self.wait_until = page.evaluate, page.wait_for_function
        self.click, self.press_key = page.click, page.keyboard.press
        self.go_back, self.go_forward, self.reload = page.go_back, page.go_forward, page.reload

    def navigate(self, url, width):
        self.page.set_viewport_size({"width": width, "height": VIEWPORT_HEIGHT})
        self.page.goto("about:blank")
        self.page.goto(url)

    def print_pdf(self):
        return self.page.pdf(format="A4")


class FirefoxTab:
    def __init__(self, driver):
        self.driver = driver
        self.go_back, self.go_forward, self.reload = driver.back, driver.forward, driver.refresh

    def navigate(self, url, width):
        viewport = {"width": width, "height": VIEWPORT_HEIGHT}
        self.driver.browsing_context.set_viewport(context=self.driver.current_window_handle, viewport=viewport)
        self.driver.get("about:blank")
        self.driver.get(url)

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def wait_until(self, expression):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.driver, TIMEOUT_SECONDS, 0.05).until(lambda _: self.evaluate(expression))

    def click(self, selector):
        self.driver.find_element("css selector", selector).click()

    def press_key(self, name):
        from selenium.webdriver import Keys

        self.driver.switch_to.active_element.send_keys(getattr(Keys, name.upper()))

    def print_pdf(self):
        from selenium.webdriver.common.print_page_options import PrintOptions

        options = PrintOptions()
        options.set_page_size(PrintOptions.A4)
        return b64decode(self.driver.print_page(options))
