"""The installed command, in a real terminal."""

from repo import GATEDECK, wait_until


def test_the_whole_loop_by_keys_at_80_by_24(repo, tmux, tmp_path, monkeypatch):
    see = tmux.see

    def answer(key, title, text):
        tmux("send-keys", key)
        see(title)
        tmux("send-keys", text, "Enter")

    (tmp_path / "nano").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/edited\n')
    (tmp_path / "nano").chmod(0o755)
    monkeypatch.setenv("EDITOR", str(tmp_path / "nano"))
    repo.write("a.py", "good\n").mission("""
        approvals: [{gate: plan, approver: human}]
        gates:
          unit: {run: grep good a.py}
          look: {judge: human, ask: "Is it tidy?"}
    """).commit()
    tmux("new-session", "-d", "-x", 80, "-y", 24, "-c", repo.root, f"{GATEDECK}; echo ended with $?; sleep 60")
    see("2 need you", "▌◆ plan")
    answer("a", "Approve M/plan", "Sound")
    see("✓ plan passed")
    tmux("send-keys", "g")
    see("▌◆ look")
    answer("e", "Evidence for M/look", "Very")
    see("✓ look passed")
    tmux("send-keys", "g", "y", "r")
    see("✓ unit passed", "✓ done")
    assert tmux("show-buffer") == "gatedeck run M/unit"

    repo.write("a.py", "bad\n")
    see("▌◌ unit stale", "-good", "+bad")
    tmux("send-keys", "r")
    see("▌✗ unit failed")
    answer("x", "Accept the risk", "Next week")
    see("△ unit accepted-risk")
    tmux("send-keys", "d", "quick record", "Enter")
    see("MDR-001 draft quick record")
    tmux("send-keys", "E")
    wait_until(lambda: (tmp_path / "edited").exists() and (tmp_path / "edited").read_text())
    assert (tmp_path / "edited").read_text() == f"+7 {repo.root.resolve()}/mission.yaml\n"
    see("2 Gates")
    tmux("send-keys", "q")
    see("ended with 0")
