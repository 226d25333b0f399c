"""Retakes the pictures of transformer.md: python docs/images/take_stages.py

Needs the dev extra, Chromium and a Chinese font.
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import zhuyi
from zhuyi.nn import sinusoidal_positions

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from browser_support import BROWSER_NAMES, QUIET_FLAGS

HERE = Path(__file__).parent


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
    inspection = zhuyi.inspect("I am a student", model="builtin", source="en", target="zh")
    step = next(index for index, token in enumerate(inspection.decoder_output.tokens) if "学生" in token)
    on_student = inspection.attention("cross")[:, :, step, -2]  # the last token before the end
    layer, head = divmod(int(on_student.argmax()), on_student.shape[1])
    # Each picture: the stage, and the kind of attention, layer, head and token that are chosen.
    pictures = {
        "head": ("head", "encoder", 0, 0, 1),
        "cross": ("attention", "cross", layer, head, step),
        "output": ("output", "cross", layer, head, step),
    }
    with sync_playwright() as playwright:
        executable = next(filter(None, map(shutil.which, BROWSER_NAMES)), None)
        browser = playwright.chromium.launch(executable_path=executable, args=QUIET_FLAGS)
        take_position_table(browser.new_page())
        page = browser.new_page(locale="en-US", viewport={"width": 1100, "height": 1600})
        page.set_content(inspection.html())
        page.eval_on_selector("#bar", "bar => bar.style.position = 'static'")  # or it covers a picture's top
        page.dispatch_event(f"#step-{step}", "click")
        for name, (stage, *choices) in pictures.items():
            for menu, value in zip(("kind", "layer", "head", "token"), choices, strict=True):
                page.select_option(f"#choose-{menu}", **{"value" if menu == "kind" else "index": value})
            page.select_option("#link-to", label="student")
            page.locator(f"#{stage} .card").screenshot(path=HERE / f"stage-{name}.png")


if __name__ == "__main__":
    main()
