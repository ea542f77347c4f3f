"""Names the manifest file of musts."""

MANIFEST = "MUSTS.yml"


NESTED_FOLDER = "/.musts/"
