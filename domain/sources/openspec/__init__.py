"""The change folders of OpenSpec and spec-superflow."""
