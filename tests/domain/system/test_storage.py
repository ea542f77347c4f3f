import errno
import os

import pytest
from gatedeck.domain.system.storage import Storage


def test_a_disk_without_hard_links_takes_new_files_and_keeps_existing_ones(repo, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    storage = Storage(str(repo.root))
    storage.write("a", b"first", replace=False)
    with pytest.raises(FileExistsError):
        storage.write("a", b"second", replace=False)
    assert storage.read("a") == b"first"
    repo.mission("gates: {t: test -f a}").commit().ok("complete")
