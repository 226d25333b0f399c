"""Retakes the pictures of transformer.md. Needs the dev extra, Chromium and a Chinese font."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import zhuyi
from zhuyi.nn import sinusoidal_positions

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from browser_support import BROWSER_NAMES, QUIET_FLAGS

HERE = Path(__file__).parent
# Each picture: the stage, and the kind of attention, layer, head and token that are chosen.
PICTURES = {
    "input": ("input", "encoder", 0, 0, 4),
    "head": ("head", "encoder", 0, 0, 1),
    "layer": ("layer", "encoder", 3, 0, 4),
    "decoder": ("attention", "decoder", 0, 0, 1),
    "cross": ("attention", "cross", 1, 2, 1),
    "output": ("output", "cross", 1, 2, 1),
}


def take_position_table(page: Page) -> None:
    """In the inspector's colours: orange is positive, and blue negative."""
    cells = (
        f'<rect x="{x}" y="{y}" width="1" height="1" fill="{"#2f76e6" if value < 0 else "#ea6c18"}" '
        f'opacity="{abs(value):.2f}"/>'
        for y, row in enumerate(sinusoidal_positions(50, 128).tolist())
        for x, value in enumerate(row)
    )
    page.set_content(f'<svg viewBox="0 0 128 50" width="768" height="300">{"".join(cells)}</svg>')
    page.locator("svg").screenshot(path=HERE / "positions.png")


def main() -> None:
    inspection = zhuyi.inspect("I am a student", model="builtin", translation="我是一个学生")
    with sync_playwright() as playwright:
        executable = next(filter(None, map(shutil.which, BROWSER_NAMES)), None)
        browser = playwright.chromium.launch(executable_path=executable, args=QUIET_FLAGS)
        take_position_table(browser.new_page())
        page = browser.new_page(viewport={"width": 1100, "height": 1600})
        page.set_content(inspection.html())
        page.dispatch_event("#step-2", "click")
        for name, (stage, *choices) in PICTURES.items():
            for menu, value in zip(("kind", "layer", "head", "token"), choices, strict=True):
                page.select_option(f"#choose-{menu}", **{"value" if menu == "kind" else "index": value})
            page.locator(f"#{stage} .card").screenshot(path=HERE / f"stage-{name}.png")


if __name__ == "__main__":
    main()
