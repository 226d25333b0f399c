"""Retake web-page.png, with the built-in model and the Chromium on PATH."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

TEXT = "My sister bought a new computer. Where is the station? The train leaves at six."


def take(url: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        size = {"width": 1100, "height": 400}
        page = browser.new_page(locale="en-US", viewport=size, device_scale_factor=1.5)
        page.goto(url)
        page.fill("#source", TEXT)
        page.locator(".sentence").first.locator(".word").nth(-2).click()
        page.screenshot(path=Path(__file__).with_name("web-page.png"), full_page=True, animations="disabled")
        browser.close()


def main() -> None:
    command = [sys.executable, "-m", "zhuyi", "serve", "-m", "builtin", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            take(next(found[0] for line in server.stderr if (found := re.search(r"http://\S+", line))))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
