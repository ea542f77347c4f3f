"""How two trees differ, file by file."""

# A file's entry is "<mode> <blob id>", or "" where there is no file.
Change = tuple[str, str]
Changes = dict[str, Change]
SUBMODULE = "160000"
LINK = "120000"


def entry(mode: str, blob: str) -> str:
    return "" if mode == "000000" else f"{mode} {blob}"
