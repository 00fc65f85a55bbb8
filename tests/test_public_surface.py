"""Programs written against an earlier release keep working: nothing public is ever taken away."""

import inspect
import json
from pathlib import Path

import reticent as rt
from reticent.cli.main import main


def surface():
    """For each public callable its parameters, with any default; for each command its flags."""
    found = {}
    for module in (rt, rt.limits, rt.leakage):
        for name in module.__all__:
            member = getattr(module, name)
            plain = not callable(member) or (
                inspect.isclass(member) and issubclass(member, Exception)
            )
            parameters = () if plain else inspect.signature(member).parameters.values()
            found[f"{module.__name__}.{name}"] = [
                ("" if p.kind is p.KEYWORD_ONLY else f"{place}: ")
                + str(p.replace(annotation=p.empty))
                for place, p in enumerate(parameters)
            ]
    for name in main.list_commands(None):
        options = main.get_command(None, name).params
        flags = (flag for option in options for flag in (*option.opts, *option.secondary_opts))
        found[f"reticent {name}"] = [flag for flag in flags if flag.startswith("-")]
    return {name: " | ".join(parts) for name, parts in found.items()}


def test_the_surface_is_the_recorded_one(fixtures):
    assert surface() == json.loads((fixtures / "public-surface.json").read_text())


def test_the_reference_names_everything_at_the_top_level():
    reference = (Path(__file__).parent.parent / "docs" / "reference.md").read_text()
    assert [
        name for name in [*rt.__all__, *main.list_commands(None)] if f"`{name}" not in reference
    ] == []
