"""How a state looks, in the commands and in the dashboard: a shape, a word and a tone."""

from typing import NamedTuple

from gatedeck.domain.model.board import GateStatus, MissionStatus, SubStatus, needs_human

GOOD, BAD, WARN, BUSY, YOU, DIM, BOLD = "good", "bad", "warn", "busy", "you", "dim", "bold"


class Symbol(NamedTuple):
    shape: str
    word: str
    tone: str


SYMBOLS = {
    word: Symbol(shape, word, tone)
    for shape, word, tone in (
        ("✓", "passed", GOOD),
        ("✓", "done", GOOD),
        ("✓", "closed", DIM),
        ("△", "accepted-risk", WARN),
        ("○", "pending", ""),
        ("○", "ready", ""),
        ("◌", "stale", WARN),
        ("✗", "failed", BAD),
        ("●", "running", BUSY),
        ("●", "active", BUSY),
        ("◆", "needs you", YOU),
        ("?", "unconfirmed", WARN),
        ("–", "skipped", DIM),
        ("⊘", "blocked", DIM),
        ("!", "error", BAD),
        ("●", "working", BUSY),
        ("■", "held", WARN),
        ("◆", "waiting for you", YOU),
        ("✗", "gave up", BAD),
        ("○", "idle", ""),
        ("–", "gone", DIM),
    )
}


def symbol_of(state: str) -> Symbol:
    return SYMBOLS.get(state) or Symbol("·", state, DIM)


def gate_symbol(status: GateStatus) -> Symbol:
    return SYMBOLS["needs you"] if needs_human(status) else symbol_of(status.state)


def work_symbol(status: SubStatus | MissionStatus) -> Symbol:
    mark = symbol_of(status.state)
    return mark._replace(word=f"{mark.word}, recheck", tone=WARN) if status.recheck else mark


def work_note(status: SubStatus | MissionStatus) -> str:
    held = f"{status.claim.holder}, {status.claim.age}" if status.claim else ""
    return "; ".join(filter(None, (held, status.reason)))


def diff_tone(line: str) -> str:
    return BOLD if line.startswith("diff ") else {"+": GOOD, "-": BAD, "@": BUSY}.get(line[:1], "")
