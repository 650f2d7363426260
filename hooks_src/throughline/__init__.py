"""Throughline: project memory for coding agents. Vendored; `copier update` refreshes it."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any


class Finder:
    """Tells Python where our modules are, for `sys.meta_path`.

    Python's own finder lists each folder and tries several names in it, which costs a hook a
    tenth of an interpreter start.
    """

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, *parts = name.split(".")
        if package != __name__:
            return None
        # Taking the two classes from this module's own spec spares the import of `importlib`.
        own: Any = __spec__
        new_spec, new_loader = type(own), type(own.loader)
        place = os.sep.join([__path__[0], *parts])
        # An update can leave a folder of old bytecode that has a module's name, as `events/`.
        is_folder = len(parts) == 1 and os.path.isdir(place) and not os.path.isfile(f"{place}.py")
        source = f"{place}{os.sep}__init__.py" if is_folder else f"{place}.py"
        has_source = os.path.isfile(source)
        if not (has_source or is_folder):
            return None
        spec: ModuleSpec = new_spec(name, new_loader(name, source) if has_source else None)
        if has_source:
            spec.origin, spec.has_location = source, True
        if is_folder:
            spec.submodule_search_locations = [place]
        return spec
