"""Names the files and folders inside the folder of changes."""

import re

# This file has gatedeck's own keys for a change, in the shape of mission.yaml.
SETTINGS_FILE = "gatedeck.yaml"


def archived_id(folder_name: str) -> str:
    """Gives the id of an archived change, whose folder's name begins with a date."""
    return re.sub(r"^\d{4}-\d\d-\d\d-", "", folder_name)
