"""Draws the pictures in this folder from the demo. Run it with `make screenshots`."""

import asyncio
import os
import re
import tempfile
from pathlib import Path

from gatedeck.app.dashboard.app import Dashboard
from gatedeck.app.settings import Settings
from gatedeck.domain.actions.setup.demo.build import build_demo
from gatedeck.domain.api import Actor, give_evidence, save_review_draft
from gatedeck.domain.model.review import Comment, ReviewDraft
from gatedeck.domain.system.environment import gate_environment
from gatedeck.domain.workspace import Workspace


async def shoot(
    workspace: Workspace, name: str, size: tuple[int, int], *keys: str, theme: str = "textual-dark"
) -> None:
    app = Dashboard(workspace.root, Settings(theme))
    async with app.run_test(size=size) as pilot:
        for key in (*keys, None):
            await pilot.pause(0.8)
            if key:
                await pilot.press(key)
        picture = app.export_screenshot()
    # Without its web fonts, the picture loads nothing from anywhere.
    picture = re.sub(r"@font-face \{.*?\}", "", picture, flags=re.DOTALL)
    picture = picture.replace("</style>", "text { font-variant-ligatures: none }</style>", 1)
    Path(__file__).with_name(f"{name}.svg").write_text(picture, encoding="utf-8")


async def main() -> None:
    # A gate's log would name these variables.
    for name in gate_environment({})[1]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder:
        workspace = build_demo(folder)
        await shoot(workspace, "dashboard", (110, 40), "2", "j", "j")
        await shoot(workspace, "queue", (80, 24))
        comment = Comment("shop/routes.py", 5, 5, "A price has two decimals.")
        save_review_draft(
            workspace,
            "SHOP/routes",
            ReviewDraft([comment._replace(entry=workspace.checkout().tree.entry(comment.path))]),
        )
        await shoot(workspace, "review", (100, 36), "1", "j", "j", "v", "n", "n", "m")
        await shoot(workspace, "light", (110, 40), "1", "j", "j", theme="textual-light")
        await shoot(workspace, "narrow", (60, 20), "1", "j", "j")
        give_evidence(workspace, "integrity", text="The test is flaky.", actor=Actor("agent-2", "demo", "demo"))
        await shoot(workspace, "approval", (100, 30), "2", "slash", *"integrity", "enter", "a")


asyncio.run(main())
