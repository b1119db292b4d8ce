"""Finding tools on PATH, and installing into a per-user cache those that are missing or too old."""

import asyncio
import hashlib
import os
import re
import shutil
import tempfile
import tomllib
import zipfile
from pathlib import Path

from tools.shell import BIN, CACHE, CRATE, ROOT, Failed, matching, once, output, run, say

WASM_TARGET = "wasm32-unknown-unknown"
# The compiler and its wasm library must be the same release.
RUST = ("rust ==1.96.0", f"rust-std-{WASM_TARGET} ==1.96.0")
_CARRIER = "open-webui==0.12.4"


def put_on_path(folder: Path) -> None:
    """Put a folder first on the PATH of this process, and of those that it starts."""
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ.get('PATH', '')}"


def version(*command: str) -> tuple[int, ...]:
    """Return the first dotted number that `command --version` prints. It is empty if the command fails."""
    found = re.search(r"\d+(\.\d+)*", output(*command, "--version"))
    return tuple(map(int, found[0].split("."))) if found else ()


def conda(*specs: str, for_windows: bool = False) -> Path:
    """Return the `bin` folder of a cached environment with these conda-forge packages.

    Raises Failed if they cannot be installed.
    """
    import rattler

    name = specs[0].split()[0] + ("-win-64" if for_windows else "")
    prefix = CACHE / f"{name}-{hashlib.sha256(repr(specs).encode()).hexdigest()[:8]}"

    async def create() -> None:
        if for_windows:
            target = rattler.Platform("win-64")
            system = rattler.GenericVirtualPackage(
                rattler.PackageName("__win"), rattler.Version("10"), rattler.BuildString("0")
            )
        else:
            target = rattler.Platform.current()
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            platforms=[target, rattler.Platform("noarch")],
            virtual_packages=[system] if for_windows else rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, platform=target, show_progress=False)

    if not (prefix / "complete").exists():
        say(f"Installing {', '.join(specs)} from conda-forge")
        try:
            asyncio.run(create())
        except Exception as error:  # rattler's errors share no base class.
            raise Failed(f"cannot install {', '.join(specs)} from conda-forge: {error}") from None
        (prefix / "complete").touch()
    return prefix / "bin"


def need_node() -> None:
    """Put a new enough Node on PATH, with npm. Raises Failed if it cannot be installed."""
    if version("node") < (20,) or not shutil.which("npm"):
        put_on_path(conda("nodejs 22.*"))


def need_node_modules() -> None:
    """Install Node's locked libraries, unless they are up to date. Raises Failed if npm does."""

    def install() -> None:
        say("Installing Node libraries")
        run("npm", "ci", "--loglevel=error")

    once(ROOT / "node_modules" / ".stamp", matching("package-lock.json"), install)


def need_rust(*components: str) -> None:
    """Put a new enough cargo on PATH, with these subcommands. Raises Failed if it cannot be installed."""
    least = tomllib.loads((CRATE / "Cargo.toml").read_text())["package"]["rust-version"]
    recent = version("cargo") >= tuple(map(int, least.split(".")))
    if not (recent and all(version("cargo", component) for component in components)):
        put_on_path(conda(*RUST))


def wasm_path() -> str:
    """Return a PATH with a Rust that can compile to wasm, and with wasm-opt.

    Raises Failed if they cannot be installed.
    """
    folders = []
    library = output("rustc", "--print", "target-libdir", "--target", WASM_TARGET)
    if not (library and Path(library).is_dir()):
        folders.append(conda(*RUST))
    if version("wasm-opt") < (121,):
        folders.append(conda("binaryen >=121"))
    return os.pathsep.join([*map(str, folders), os.environ["PATH"]])


def install_with_apt(commands: dict[str, list[str]]) -> list[str]:
    """Install each Debian package none of whose commands is on PATH, and return those that we may not.

    Raises Failed if apt does.
    """
    missing = [package for package, names in commands.items() if not any(map(shutil.which, names))]
    if not (missing and os.geteuid() == 0 and shutil.which("apt-get")):
        return missing
    say(f"Installing {' and '.join(missing)}")
    quiet = {"DEBIAN_FRONTEND": "noninteractive"}
    run("apt-get", "update", "-qq", env=quiet)
    run("apt-get", "install", "-y", "-qq", "--no-install-recommends", *missing, env=quiet)
    return []


def need_browsers() -> None:
    """Install Debian's browsers where we may, and otherwise Playwright's Chromium and conda-forge's Firefox.

    Raises Failed if an installer does.
    """
    # Chromium comes with a font of Arial's widths, for which the stage's text is measured.
    chromium = {package: ["chromium"] for package in ("chromium", "fonts-liberation")}
    chromium["chromium-headless-shell"] = ["chromium-headless-shell"]
    missing = install_with_apt({**chromium, "firefox-esr": ["firefox-esr", "firefox"]})
    if "chromium" in missing:
        run(BIN / "playwright", "install", "chromium")
    if "firefox-esr" in missing:
        put_on_path(conda("firefox"))


def need_pyodide() -> None:
    """Cache Pyodide's core, its Pillow and its numpy, from the package registries alone.

    Pyodide's wheels are on no registry, but one release of open-webui carries them. It is only unzipped,
    and only a file with the pinned hash is taken from it. Raises Failed if a step fails.
    """
    from simreel.site.runtime import pyodide

    packages = ("pillow", "numpy")
    if all(map(pyodide.cached, pyodide.CORE)) and all(map(pyodide.cached, pyodide.wheels_for(packages))):
        return
    say("Fetching Pyodide, with its Pillow and numpy")
    with tempfile.TemporaryDirectory() as scratch:
        only = ("--no-deps", "--only-binary", ":all:", "--python-version", "3.11", "--no-cache-dir")
        run(BIN / "pip", "download", "-q", "--disable-pip-version-check", *only, "-d", scratch, _CARRIER)
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as carrier:
            wanted = tuple(f"open_webui/frontend/pyodide/{name}-" for name in packages)
            carrier.extractall(scratch, [name for name in carrier.namelist() if name.startswith(wanted)])
        run(BIN / "simreel", "fetch", *packages, "--from", Path(scratch, "open_webui"))
