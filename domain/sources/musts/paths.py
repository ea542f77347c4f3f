"""Names the manifest file of musts."""

MANIFEST = "MUSTS.yml"
