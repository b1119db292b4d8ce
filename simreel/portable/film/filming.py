"""A film of a run, by salabim's own animator. It gives the same pixels natively and in Pyodide."""

import hashlib
import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import salabim as sim
from PIL import Image, ImageFont, ImageSequence

from simreel.portable.canonical import LogWriter
from simreel.portable.engines import salabim_engine
from simreel.portable.film import layout
from simreel.portable.film.layout import Script
from simreel.portable.spec import Limits, Spec


@dataclass(frozen=True)
class Film:
    webp: bytes
    log: bytes


@dataclass(frozen=True)
class Decoded:
    """What a film's file holds."""

    width: int
    height: int
    frames: int
    milliseconds: int
    pixels: str
    """The SHA-256 of every frame's RGB bytes. Encoders differ in their files, and must not in this."""


class _Studio(sim.Environment):
    """Keeps the frames. salabim would save them lossily, and the pixels would depend on the encoder."""

    def setup(self) -> None:
        self.frames: list[Image.Image] = []

    def insert_frame(self, image: Image.Image, number_of_frames: int = 1) -> None:
        self.frames += [image.convert("RGB")] * number_of_frames


@contextmanager
def _as_in_pyodide() -> Iterator[None]:
    """There, salabim asks for no tkinter and no system font, and Pillow shapes text without Raqm."""
    fonts: Any = ImageFont.core
    before = sim.salabim.pyodide, fonts.HAVE_RAQM
    sim.salabim.pyodide, fonts.HAVE_RAQM = True, False
    try:
        yield
    finally:
        sim.salabim.pyodide, fonts.HAVE_RAQM = before


def render(spec: Spec, script: Script, limits: Limits) -> Film:
    """Film a run from its start to its horizon, with a frame at each end."""
    pieces: list[bytes] = []
    log = LogWriter(pieces.append, limits)
    with salabim_engine.ONE_AT_A_TIME, _as_in_pyodide(), tempfile.TemporaryDirectory() as scratch:
        env = _Studio(**salabim_engine.ENVIRONMENT)
        run = salabim_engine.Run(spec, log, env, layout.Token)
        scene = layout.Scene(run, script)
        step = run.plan.horizon / (script.frames - 1)
        env.animation_parameters(
            animate=True,
            video=str(Path(scratch, "unused.webp")),
            width=layout.WIDTH,
            height=scene.height,
            background_color=scene.colours.panel,
            fps=script.fps,
            speed=step * script.fps,
            show_time=False,
        )
        env.run(till=run.plan.horizon + step / 2)
    log.finish(spec.header(salabim_engine.ENGINE_ID))
    file = io.BytesIO()
    first, *rest = env.frames
    first.save(file, "WEBP", save_all=True, append_images=rest, duration=1000 // script.fps, lossless=True)
    return Film(file.getvalue(), b"".join(pieces))


def decode(webp: bytes) -> Decoded:
    pixels, frames, milliseconds = hashlib.sha256(), 0, 0
    with Image.open(io.BytesIO(webp)) as film:
        for frame in ImageSequence.Iterator(film):
            pixels.update(frame.convert("RGB").tobytes())
            frames, milliseconds = frames + 1, milliseconds + frame.info["duration"]
        return Decoded(film.width, film.height, frames, milliseconds, pixels.hexdigest())


def still(webp: bytes, index: int) -> bytes:
    """One frame, as a file of its own."""
    file = io.BytesIO()
    with Image.open(io.BytesIO(webp)) as film:
        film.seek(index)
        film.convert("RGB").save(file, "WEBP", lossless=True)
    return file.getvalue()
