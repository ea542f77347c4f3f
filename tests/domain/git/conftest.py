import pytest
from repo import Repo


@pytest.fixture
def outer(repo, tmp_path):
    """It has the submodule `lib`, which has the submodule `deep`."""
    deep = Repo.create(tmp_path / "deep").files("d.py").commit()
    lib = Repo.create(tmp_path / "lib").files("src/l.py", "secret.txt").write(".gitignore", ".env\n")
    lib.git("submodule", "add", deep.root, "deep")
    repo.git("submodule", "add", lib.commit().root, "lib")
    repo.git("submodule", "update", "--init", "--recursive")
    return repo.files("app/a.py")
