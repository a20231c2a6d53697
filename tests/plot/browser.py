"""Using an interactive page in Chromium, as a person would."""

import os
import shutil

import pytest

_FLAGS = (
    *("--headless", "--disable-gpu", "--window-size=1200,1000", "--no-first-run", "--disable-sync"),
    *("--disable-quic", "--disable-background-networking", "--disable-component-update"),
)
_NAMES = """
const model = (name) => Bokeh.documents[0].get_model_by_name(name)
const view = (name) => Bokeh.index.get_one(model(name))
const inside = (root) => [...root.querySelectorAll("*")].flatMap(
  (element) => [element, ...(element.shadowRoot ? inside(element.shadowRoot) : [])])
"""


class Browser:
    """A headless Chromium with its network switched off. Making one skips if there is none."""

    def __init__(self):
        self._selenium = webdriver = pytest.importorskip("selenium.webdriver")
        program, driver = shutil.which("chromium"), shutil.which("chromedriver")
        if not (program and driver):
            pytest.skip("needs chromium and chromedriver")
        options = webdriver.ChromeOptions()
        options.binary_location = program
        as_root = hasattr(os, "geteuid") and os.geteuid() == 0
        for flag in (*_FLAGS, *["--no-sandbox"] * as_root):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(driver))
        self.driver.set_network_conditions(offline=True, latency=0, throughput=0)

    def open(self, path, *, framed=False):
        self.driver.get(path.as_uri())
        if framed:
            self.driver.switch_to.frame(0)
        self.wait("window.Bokeh?.documents?.[0]?.is_idle")

    def read(self, expression):
        return self.driver.execute_script(f"{_NAMES}; return {expression}")

    def wait(self, expression):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.driver, 60, 0.05).until(
            lambda _: self.read(expression), expression
        )

    def actions(self):
        return self._selenium.ActionChains(self.driver, duration=0)

    def pixel(self, x, y):
        """Where a place in the plot is in the window."""
        return self.read(f"""((plot, corner) => [
            Math.round(corner.x + plot.frame.x_scale.compute({x})),
            Math.round(corner.y + plot.frame.y_scale.compute({y})),
        ])(view("plot"), view("plot").el.getBoundingClientRect())""")

    def point_at(self, x, y):
        actions = self.actions()
        actions.w3c_actions.pointer_action.move_to_location(*self.pixel(x, y))
        actions.perform()

    def tooltip(self):
        """The lines of the tooltip, once there is one."""
        cells = self.wait("""((cells) => cells.length && cells.map((cell) => cell.textContent))(
            inside(document).filter((e) => e.matches(".bk-tooltip-row-label, [data-value]")))""")
        return [(name[:-2], value) for name, value in zip(cells[::2], cells[1::2], strict=True)]

    def errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]
