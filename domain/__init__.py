"""Everything that decides. No Textual, no Rich, no printing; `api` is the public face."""

VERSION = "0.1.0"
