"""Defines how each state looks in the commands and the dashboard: a shape, a word and the name of a style."""

from typing import NamedTuple

from gatedeck.domain.model.board import GateStatus, MissionStatus, SubStatus, needs_human

# The names of the styles. Each front end maps them to its own colours.
GOOD = "good"
BAD = "bad"
WARN = "warn"
BUSY = "busy"
YOU = "you"
DIM = "dim"
BOLD = "bold"


class Symbol(NamedTuple):
    shape: str
    word: str
    # The name of a style, or "" for plain text.
    tone: str


SYMBOLS = {
    word: Symbol(shape, word, style)
    for shape, word, style in (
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
        ("■", "sent back", WARN),
        ("◆", "waiting for you", YOU),
        ("✗", "gave up", BAD),
        ("○", "idle", ""),
        ("–", "gone", DIM),
        ("✓", "landed", GOOD),
        ("○", "waiting", DIM),
    )
}
# "held" is the state's name in JSON. People read what it means.
SYMBOLS["held"] = SYMBOLS["sent back"]


def symbol_of(state: str) -> Symbol:
    return SYMBOLS.get(state) or Symbol("·", state, DIM)


def gate_symbol(status: GateStatus) -> Symbol:
    if needs_human(status) and not status.is_early:
        return SYMBOLS["needs you"]
    return symbol_of(status.state)


def work_symbol(status: SubStatus | MissionStatus) -> Symbol:
    symbol = symbol_of(status.state)
    if status.recheck:
        return Symbol(symbol.shape, f"{symbol.word}, changed since", WARN)
    return symbol


def work_note(status: SubStatus | MissionStatus) -> str:
    notes = []
    if status.claim:
        notes.append(f"{status.claim.holder}, {status.claim.age}")
    if status.reason:
        notes.append(status.reason)
    return "; ".join(notes)


def diff_tone(line: str) -> str:
    """Returns the name of the style for a line of a diff."""
    if line.startswith("diff "):
        return BOLD
    return {"+": GOOD, "-": BAD, "@": BUSY}.get(line[:1], "")
