"""Where gatedeck keeps things in a workspace."""

LEDGER = ".mission/ledger"
ASSETS = ".mission/assets"
DECISIONS = ".mission/decisions"
SNAPSHOTS = ".mission/snapshots"
LOCAL = ".mission/local"
CACHE = f"{LOCAL}/cache"
STATE = f"{LOCAL}/state"
DRAFTS = f"{LOCAL}/drafts"
OWN_FOLDERS = (f"{LEDGER}/", f"{ASSETS}/", f"{LOCAL}/")

AGENTS = f"{STATE}/agents"

RUN_LOCKS = f"{STATE}/running"
