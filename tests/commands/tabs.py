"""The dashboard in a tab of Chromium. conftest.py offers it as the fixture `tab`."""

import functools
import json

from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By

from webs import wait_until


class Tab:
    def __init__(self, driver):
        self.driver = driver
        self.run = driver.execute_script

    def open(self, url):
        self.driver.get(url)
        wait_until(lambda: self.text("#state") != "Connecting")

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def click(self, selector):
        """Again if the page has just drawn it anew."""
        try:
            self.find(selector).click()
        except StaleElementReferenceException:
            self.click(selector)

    def texts(self, selector):
        """Of the elements that are shown."""
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".filter((node) => node.checkVisibility()).map((node) => node.textContent)", selector)

    def text(self, selector):
        return "".join(self.texts(selector))

    def wait_for(self, selector, words):
        wait_until(lambda: words in self.text(selector))

    def hosts(self):
        return self.texts("#hosts td:first-child")

    def host_row(self, name):
        """The texts of its cells."""
        return wait_until(lambda: self.run(
            "return [...document.querySelectorAll('#hosts tr')].map((row) => [...row.cells]"
            ".map((cell) => cell.innerText)).find(([host]) => host.includes(arguments[0]))", name))

    def add_seeds(self, text):
        """Pastes the text, and returns what the page says of it."""
        self.run("document.getElementById('seed-results').replaceChildren();"
                 "document.getElementById('seeds').value = arguments[0]", text)
        self.click("#add-seeds button")
        return wait_until(lambda: self.text("#seed-results"))

    def is_in_sight(self, selector):
        return self.run("const {top, bottom} = document.querySelector(arguments[0]).getBoundingClientRect();"
                        "return top >= 0 && bottom <= innerHeight + 1", selector)

    def cut_texts(self):
        """Of the elements that reach past the window, or are narrower than their content."""
        return self.run("return [...document.querySelectorAll('main *')].filter((node) =>"
                        "node.checkVisibility() && (node.getBoundingClientRect().right > innerWidth ||"
                        "node.matches('td, .url') && node.scrollWidth > node.clientWidth + 1))"
                        ".map((node) => node.outerHTML)")

    def chart(self, name):
        """The values of each line, by its label."""
        return self.run("return Object.fromEntries(Chart.getChart(arguments[0]).data.datasets"
                        ".map(({label, data}) => [label, data.map(({y}) => y)]))", name)

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def emulate(self, width=1400, scheme="light", height=2400):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": 1,
                                     "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def requests(self):
        """The URLs asked for since the last call."""
        events = (json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance"))
        urls = {event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"}
        return {url for url in urls if not url.startswith("data:")}

    def assert_figures_are(self, stats):
        shown = self.run("return [...document.querySelectorAll('[data-count]')]"
                         ".map((node) => [node.dataset.count, node.textContent])")
        assert len(shown) > 20
        for path, figure in shown:
            assert figure == f"{functools.reduce(dict.get, path.split('.'), stats):,}", path
        assert self.text("#skipped") == f"{sum(stats['links']['skipped'].values()):,}"
        assert len(self.texts("#layers tr")) == stats["filter"]["layers"]
