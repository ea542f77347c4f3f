"""Helpers for tree-sitter's syntax trees. None of them recurses, since code can nest to any depth."""

from collections.abc import Collection, Iterator

from tree_sitter import Node


def text_of(node: Node | None) -> str:
    if node is None or node.text is None:
        return ""
    return node.text.decode(errors="replace")


def field_text(node: Node, field: str) -> str:
    return text_of(node.child_by_field_name(field))


def is_comment(node: Node) -> bool:
    return node.type in ("comment", "line_comment", "block_comment")


def parts_of(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    if node is None:
        return []
    return [child for child in node.named_children if not is_comment(child)]


def ancestors(node: Node) -> Iterator[Node]:
    """From the parent outwards."""
    parent = node.parent
    while parent is not None:
        yield parent
        parent = parent.parent


def enclosing(node: Node, types: Collection[str]) -> Node | None:
    return next((parent for parent in ancestors(node) if parent.type in types), None)


def descendants(node: Node, types: Collection[str], stop_at: Collection[str] = ()) -> Iterator[Node]:
    """The nodes of these types below a node, in the order of the text. It does not look inside `stop_at`."""
    pending = node.named_children[::-1]
    while pending:
        current = pending.pop()
        if current.type in types:
            yield current
        if current.type not in stop_at:
            pending.extend(reversed(current.named_children))
