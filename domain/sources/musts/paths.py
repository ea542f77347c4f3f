"""The name of musts' manifests."""

MANIFEST = "MUSTS.yml"
