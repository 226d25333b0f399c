"""Retakes inspector.png with the built-in model: python docs/images/take_inspector.py [SENTENCE]

Needs the dev extra, and Chromium and a Chinese font on the machine.
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

import zhuyi

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from browser_support import BROWSER_NAMES, QUIET_FLAGS

SENTENCE = "My sister will go to the library tomorrow morning."


def main(sentence: str = SENTENCE) -> None:
    inspection = zhuyi.inspect(sentence, model="builtin", source="en", target="zh")
    # The last layer's head that covers the words best, and its surest token after the first two.
    on_words = inspection.attention("cross")[..., inspection.prompt_length : -2]
    layer, head = len(on_words) - 1, on_words[-1].max(-2).sum(-1).argmax()
    token = 2 + on_words[layer, head, 2:].max(-1).argmax()
    with sync_playwright() as playwright:
        executable = next(filter(None, map(shutil.which, BROWSER_NAMES)), None)
        browser = playwright.chromium.launch(executable_path=executable, args=QUIET_FLAGS)
        page = browser.new_page(
            locale="en-US", viewport={"width": 1200, "height": 800}, device_scale_factor=1.5
        )
        page.set_content(inspection.html())
        page.check("#kind-cross")
        page.check(f"#tile-{layer}-{head}")
        page.check(f"#line-{token}")
        key = inspection.attention("cross")[layer, head, token].argmax()
        word = next(index for index, word in enumerate(inspection.encoder_input.words) if key < word.end)
        page.select_option("#link-to", index=word)
        page.check("#all-lines")
        page.mouse.move(0, 0)
        page.eval_on_selector_all("section:not(#attention), footer", "all => all.forEach(x => x.remove())")
        page.evaluate("scrollTo(0, 0); document.body.style.paddingBottom = '24px'")
        page.locator("body").screenshot(path=Path(__file__).with_name("inspector.png"))
    print(inspection.translation)


if __name__ == "__main__":
    main(*sys.argv[1:])
