"""Drives the dashboard: keys go in, and what is visible comes out."""

import asyncio
import contextlib
import time

from gatedeck.app.dashboard.app import Dashboard
from gatedeck.app.dashboard.type_ahead import PAUSE_SECONDS
from gatedeck.app.settings import read_settings
from textual import events


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        deadline = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline, f"{self.app.failure!r}\n{self.text}"
            assert not self.app.failure, f"{self.app.failure!r}\n{self.text}"
            await asyncio.sleep(0.02)

    async def see(self, *wanted):
        """Spaces are for alignment, so any run of them counts as one."""
        await self.until(lambda: all(text in " ".join(self.text.split()) for text in wanted))

    async def miss(self, unwanted):
        await self.until(lambda: unwanted not in " ".join(self.text.split()))

    async def style_of(self, text):
        def styles():
            strips = self.app.screen._compositor.render_strips()
            return [segment.style for strip in strips for segment in strip if segment.text == text]

        await self.until(styles)
        return styles()[0]

    async def press(self, *keys):
        if self.app.type_ahead.is_discarding:
            await asyncio.sleep(PAUSE_SECONDS)
        await self.pilot.press(*keys)

    async def fill(self, key, title, *values, end="enter"):
        await self.press(key)
        await self.see(title)
        for index, value in enumerate(values):
            await self.press(*["tab"] * bool(index))
            self.app.focused.insert_text_at_cursor(value)
        await self.press(end)

    async def select(self, name):
        await self.press("2", "escape", "slash")
        self.app.post_message(events.Paste(name))
        await self.press("enter")
        await self.see(f"/{name}")


@contextlib.asynccontextmanager
async def dashboard(repo, size=(120, 36), of_all=False):
    app = Dashboard(str(repo.root), read_settings(), of_all=of_all)
    async with app.run_test(size=size, notifications=True) as pilot:
        driver = Driver(app, pilot)
        await driver.see("? help")
        yield driver
    assert app.failure is None
