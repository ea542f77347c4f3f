"""The list of formats. The project's comes first. Where two define the same id, the earlier one keeps it."""

from gatedeck.domain.sources.format import Format
from gatedeck.domain.sources.mission_spec.format import MissionSpec
from gatedeck.domain.sources.missionforge.format import MissionForge
from gatedeck.domain.sources.musts.format import Musts
from gatedeck.domain.sources.openspec.format import OpenSpec
from gatedeck.domain.sources.plugin import PluginFormat
from gatedeck.domain.sources.project.format import ProjectFormat

FORMATS: list[Format] = [ProjectFormat(), MissionSpec(), MissionForge(), OpenSpec(), Musts(), PluginFormat()]


def format_named(name: str) -> Format:
    return next(candidate for candidate in FORMATS if candidate.name == name)
