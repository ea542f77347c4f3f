"""Code in a language without a grammar here. Pygments finds its comments, and nothing else is read."""

from functools import cached_property

from gatedeck.domain.code.parts import Kind, Token
from gatedeck.domain.code.roles import is_code
from gatedeck.domain.code.source_file import SourceFile

# Pygments is slower than tree-sitter.
_MOST_CHARACTERS = 200_000


class OtherFile(SourceFile):
    @cached_property
    def comments(self) -> list[Token]:
        if not is_code(self.path) or len(self.text) > _MOST_CHARACTERS:
            return []
        from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
        from pygments.token import Comment, is_token_subtype
        from pygments.util import ClassNotFound

        try:
            lexer = get_lexer_for_filename(self.path)
        except ClassNotFound:
            # Such as Svelte, whose scripts stand inside markup.
            lexer = get_lexer_by_name("html")
        comments = []
        start = 0
        for _, token_type, text in lexer.get_tokens_unprocessed(self.text):
            end = start + len(text.encode())
            if is_token_subtype(token_type, Comment):
                comments.append(Token(Kind.COMMENT, text.rstrip(), start, end))
            start = end
        return comments
