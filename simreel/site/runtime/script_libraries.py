"""The libraries that a script needs in Pyodide, and where each can come from."""

import json
import platform
from collections.abc import Collection, Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import Distribution, distribution, packages_distributions
from importlib.util import find_spec
from pathlib import Path
from sys import stdlib_module_names

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from simreel.portable.trace.imports import imported
from simreel.site.runtime import pyodide

_ALWAYS_THERE = {"simpy", "simreel", "rfc8785"}
_COMPILED = (".so", ".pyd", ".dll", ".dylib")
_IN_PYODIDE = {"sys_platform": "emscripten", "platform_system": "Emscripten", "os_name": "posix", "extra": ""}


@dataclass
class Libraries:
    """The libraries that a script needs, by where a reader can get them.

    Each has the name of its distribution, or of its module if no distribution installed it.
    """

    from_pyodide: list[str] = field(default_factory=list)
    pure: list[str] = field(default_factory=list)
    """Those that Pyodide lacks and that are all Python, so that a site can pass on the installed files."""
    missing: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """Those that the build imported, but that the script is written to do without."""

    def differences(self) -> list[str]:
        """Return a phrase for each library whose version in a reader's browser is not the build's."""
        in_browser = pyodide.versions(self.from_pyodide) | dict.fromkeys(self.left_out, "left out")
        # Listing what is installed is slow, and most models need no library.
        installed = _modules_by_distribution() if in_browser else {}
        at_build = {name: distribution(name).version for name in in_browser if name in installed}
        at_build["Python"] = platform.python_version()
        in_browser["Python"] = pyodide.PYTHON_VERSION
        return [
            f"{name} ({version} at the build, {in_browser[name]} here)"
            for name, version in at_build.items()
            if version != in_browser[name]
        ]


def library_imports(files: Mapping[str, bytes], guarded_too: bool = True) -> list[str]:
    """Return what a script imports beyond Python itself, SimPy, simreel and its own modules."""
    own = {Path(name).parts[0].removesuffix(".py") for name in files}
    return sorted(imported(files, guarded_too) - {*stdlib_module_names, *_ALWAYS_THERE, *own})


def versions_of(modules: Collection[str]) -> dict[str, str]:
    """Return, for each module, some text that changes when what is installed for it does."""
    return {module: _version_of(module) for module in modules}


def _version_of(module: str) -> str:
    spec = find_spec(module)
    if spec is None:
        return ""
    libraries = [*map(distribution, _providers(module))]
    if libraries and not any(map(_is_editable, libraries)):
        return " ".join(library.version for library in libraries)
    # The author's own code, found by PYTHONPATH or an editable install, changes with no new version.
    inner = (path for folder in spec.submodule_search_locations or () for path in Path(folder).rglob("*.py"))
    return str(
        [path.stat().st_mtime_ns for path in sorted([Path(spec.origin or ""), *inner]) if path.is_file()]
    )


def libraries_of(files: Mapping[str, bytes], loaded: Set[str]) -> Libraries:
    """Return the libraries that a script's files need.

    `loaded` are the modules that the build's runs imported. An import that none reached is not needed.
    """
    found = Libraries()
    seen = set(_ALWAYS_THERE)
    pending = library_imports(files, guarded_too=False)
    while pending:
        module = pending.pop(0)
        if module not in loaded:
            continue
        for name in _providers(module) or [module]:
            if name in seen:
                continue
            seen.add(name)
            if pyodide.has_package(name):
                found.from_pyodide.append(name)
            elif _providers(module) and _is_pure(distribution(name)):
                found.pure.append(name)
                pending += _needs(distribution(name), loaded)
            # Pyodide may have a compiled library under another name, and it is then found by its module.
            elif package := pyodide.package_with(module):
                found.from_pyodide.append(package)
            else:
                found.missing.append(name)
    optional = (name for module in library_imports(files) if module in loaded for name in _providers(module))
    found.left_out = sorted({*optional} - seen - pyodide.versions(found.from_pyodide).keys())
    return found


def _needs(library: Distribution, loaded: Set[str]) -> list[str]:
    """Return the modules of what a library requires, and any that it imports without saying so."""
    declared = {
        module for name in _requirements(library) for module in _modules_by_distribution().get(name, ())
    }
    ran = {
        file.as_posix(): file.read_binary()
        for file in library.files or ()
        if file.suffix == ".py" and ".".join(file.with_suffix("").parts).removesuffix(".__init__") in loaded
    }
    return sorted({*declared, *filter(_providers, library_imports(ran, guarded_too=False))})


@cache
def _modules_by_distribution() -> dict[str, set[str]]:
    modules: dict[str, set[str]] = {}
    for module, names in packages_distributions().items():
        for name in filter(None, names):
            modules.setdefault(canonicalize_name(name), set()).add(module)
    return modules


def _providers(module: str) -> list[str]:
    return sorted(name for name, modules in _modules_by_distribution().items() if module in modules)


def _requirements(library: Distribution) -> Iterator[str]:
    for requirement in map(Requirement, library.requires or ()):
        if requirement.marker is None or requirement.marker.evaluate(_IN_PYODIDE):
            yield canonicalize_name(requirement.name)


def _is_editable(library: Distribution) -> bool:
    return bool(json.loads(library.read_text("direct_url.json") or "{}").get("dir_info", {}).get("editable"))


def _is_pure(library: Distribution) -> bool:
    """An editable install is not, since its files are not among those that it lists."""
    suffixes = {file.suffix for file in library.files or ()}
    return ".py" in suffixes and suffixes.isdisjoint(_COMPILED) and not _is_editable(library)
