"""Words why some work cannot land, for its human and for its agent."""

from collections.abc import Sequence
from typing import NamedTuple

from gatedeck.domain.actions.work.finish.queue import FinishResult
from gatedeck.domain.agents.conflicts import merge_target
from gatedeck.domain.model.board import FAILED, GateStatus
from gatedeck.domain.system.logs import tail
from gatedeck.domain.text import join_first, one_line
from gatedeck.domain.workspace import Workspace

_LOG_LINES = 15
_LOG_CHARACTERS = 1200
_MOST_LOGS = 2


class Setback(NamedTuple):
    """Why work cannot land. `message` is for its agent, and is empty if only a human can help."""

    cause: str
    message: str = ""
    # Whether it counts against the agent's attempts.
    is_its_fault: bool = True
    # Whether the human's queue has an item for it already.
    is_queued: bool = False


def log_ends(logs: dict[str, str]) -> str:
    ends = ((gate_id, tail(log, _LOG_LINES)[-_LOG_CHARACTERS:]) for gate_id, log in list(logs.items())[:_MOST_LOGS])
    return "".join(f"\n\nThe output of {gate_id} ends:\n{end}" for gate_id, end in ends if end)


def causes_of(statuses: Sequence[GateStatus]) -> str:
    telling = [status for status in statuses if status.state == FAILED] or statuses
    return join_first([f"{status.id}: {one_line(status.gist, 100)}" for status in telling], 2)


def merge_setback(there: Workspace, result: FinishResult) -> Setback:
    """For work that passes by itself, and that the merge queue has refused for another cause than a conflict."""
    if result.error:
        return Setback(str(result.error))
    if result.board.errors:
        return Setback(str(result.board.errors[0]))
    unmet = result.board.unmet
    broken = [status for status in unmet if status.state == FAILED and status.gate.command and not status.fails_on_base]
    if not (broken and merge_target(there.git, result.into)):
        return Setback(causes_of(unmet))
    logs = {outcome.gate.id: outcome.log for outcome in result.outcomes if outcome.went_wrong and outcome.log}
    listed = "".join(f"\n- {status.id}: `{one_line(status.gate.command, 200)}`" for status in broken)
    message = f"your work fails together with {result.into}, which is now merged into your branch. Fix these:{listed}"
    return Setback(f"with {result.into}, {causes_of(broken)}", message + log_ends(logs))
