"""Words a plan, or the changes to it, for its reviewer."""

from collections.abc import Iterator, Sequence

from gatedeck.domain.git.diff import patch
from gatedeck.domain.model.amendments import PROTECTED, Amendment, terms_diff
from gatedeck.domain.model.definitions import Terms
from gatedeck.domain.model.views import DIFF, MARKDOWN, Section
from gatedeck.domain.work.context import MissionContext


def _is_document(term: str) -> bool:
    return term.lower().endswith(".md") and not term.startswith((PROTECTED, "gate "))


def read_document(context: MissionContext, name: str) -> str:
    """Reads one of the documents in a change's folder. It gives "" if there is none."""
    folder = context.mission.notes.folder
    if not folder:
        return ""
    content = context.checkout.storage.content(f"{folder}/{name}")
    return (content or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n").strip()


def _term_in_words(name: str, text: str) -> str:
    if name.startswith(PROTECTED):
        return f"protects {name.removeprefix(PROTECTED)}"
    if "\n" in text or name.startswith("gate "):
        return f"{name}:" + "".join(f"\n  {line}" for line in text.splitlines())
    return f"{name}: {text}"


def amendment_section(changes: Sequence[Amendment], since: str, context: MissionContext) -> Section:
    terms = terms_diff(change for change in changes if not change.protected_path)
    files = {change.protected_path: (change.before, change.after) for change in changes if change.protected_path}
    return Section(f"Changed since {since}", "\n".join([terms, patch(context.checkout, files)]).strip("\n"), DIFF)


def plan_sections(terms: Terms, context: MissionContext) -> Iterator[Section]:
    for owner, own_terms in terms.items():
        documents = [name for name in own_terms if _is_document(name)]
        left_out = ("mission", "sub-mission", *documents)
        yield Section(
            owner, "\n".join(_term_in_words(name, text) for name, text in own_terms.items() if name not in left_out)
        )
        for name in documents:
            yield Section(name, read_document(context, name), MARKDOWN)
