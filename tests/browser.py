"""Chromium, kept to this machine, and an annotator at its keyboard."""

import os
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def chromium():
    """Yields a page, whose `outbound` lists any request that was meant for another machine."""
    executable = os.environ.get("CALLSIFT_TEST_BROWSER") or shutil.which("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=OFFLINE)
        page = browser.new_page(viewport={"width": 1440, "height": 800})
        page.outbound = []

        def note(request):
            if urlsplit(request.url).hostname not in ("127.0.0.1", None):
                page.outbound.append(request.url)

        page.on("request", note)
        yield page
        browser.close()


class Typist:
    def __init__(self, page, url, email, password):
        self.page = page
        self._key = ""
        page.goto(url)
        page.fill("#email", email)
        page.fill("#password", password)
        page.keyboard.press("Enter")

    def next_clip(self):
        """Wait until a new clip is drawn and its sound has loaded. Returns its task's key."""
        picture = self.page.wait_for_function(
            """previous => {
                const picture = document.querySelector("img[src*='/clip.png']");
                const sound = document.querySelector("audio[autoplay]");
                const isNew = picture && !(previous && picture.src.includes(previous));
                return isNew && picture.naturalWidth && sound?.readyState >= 2 && picture.src;
            }""",
            arg=self._key,
        ).json_value()
        self._key = picture.split("/")[-3]
        return self._key

    def answer(self, verdict):
        self.page.keyboard.press({"positive": "1", "negative": "2", "unsure": "3"}[verdict])
        self.page.wait_for_selector("input:checked[type=radio]", state="attached")
        self.page.keyboard.press("ControlOrMeta+Enter")
