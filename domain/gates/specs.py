"""A change's delta specs are published in their baselines."""

from ..board import AGENT, FAILED, PASSED, PENDING, GateStatus
from ..model import Gate
from ..scene import Scene, binding
from ..specs import delta_states, outstanding
from ..words import counted, shell_word


def judge(gate: Gate, scene: Scene) -> GateStatus:
    deltas = delta_states(gate)
    standing = [outstanding(gate, scene, delta) for delta in deltas]
    bound = (binding(gate.digest, [(delta.digest, delta.baseline_digest) for delta in deltas]),)
    waiting = [delta.file for delta, (is_published, _) in zip(deltas, standing, strict=True) if not is_published]
    if faults := [fault for _, found in standing for fault in found]:
        more = f" (and {counted(len(faults) - 1, 'more fault')})" if faults[1:] else ""
        reason = f"cannot be synced: {faults[0].message}{more}"
        return GateStatus(gate, FAILED, reason, AGENT, f"gatedeck why {shell_word(gate.id)}", waiting, bound)
    if waiting:
        reason = f"{counted(len(waiting), 'delta')} not published"
        return GateStatus(gate, PENDING, reason, AGENT, f"gatedeck sync {shell_word(gate.owner)}", waiting, bound)
    return GateStatus(gate, PASSED, f"{counted(len(deltas), 'delta')} published")
