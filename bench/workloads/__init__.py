"""Each module here is a group of the report, and has `workloads(bench)`, which yields its entries.

That function only describes: inputs are made, and peers started, when an entry is run.
"""
import importlib
import pkgutil
from collections.abc import Iterator

from bench.model import Bench, Entry


def discover(bench: Bench) -> Iterator[tuple[str, Entry]]:
    """Every entry and its group, the main group first."""
    groups = sorted((module.name for module in pkgutil.iter_modules(__path__)),
                    key=lambda name: (name != "main", name))
    for group in groups:
        for entry in importlib.import_module(f"{__name__}.{group}").workloads(bench):
            yield group, entry
