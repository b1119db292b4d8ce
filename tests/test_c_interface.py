"""The kernel's C interface, from ctypes and from C."""

import ctypes
import hashlib
import json
import subprocess

import pytest

from simreel.engines import ENGINES
from tests.helpers import PUBLISHED, ROOT

CRATE = ROOT / "rust-kernel"
HASH = next(vector["sha256"] for vector in PUBLISHED if "rust" in vector["engine"] and vector["seed"] == 42)
PROGRAM = """#include <stdio.h>
#include "simreel.h"
int main(int count, char **words) {
    char *log = simreel_run(words[count - 1]);
    fputs(log, stdout);
    simreel_free(log);
}
"""


@pytest.fixture(scope="module")
def library():
    command = ["cargo", "build", "--locked", "--features", "c", "--message-format", "json"]
    built = subprocess.run(command, cwd=CRATE, capture_output=True, check=True).stdout.splitlines()
    return next(path for path in json.loads(built[-2])["filenames"] if path.endswith((".so", ".dylib")))


@pytest.fixture(scope="module")
def run(library):
    kernel = ctypes.CDLL(library)
    kernel.simreel_run.restype = ctypes.c_void_p
    kernel.simreel_free.argtypes = [ctypes.c_void_p]
    kernel.simreel_free(None)

    def run(header):
        pointer = kernel.simreel_run(header)
        text = ctypes.string_at(pointer)
        kernel.simreel_free(pointer)
        return text

    return run


def test_ctypes_gets_the_published_hash(run, factory):
    assert hashlib.sha256(run(factory.spec(42).header_json(ENGINES["rust"].id).encode())).hexdigest() == HASH


def test_a_c_program_gets_it_too(library, factory, tmp_path):
    (tmp_path / "main.c").write_text(PROGRAM)
    subprocess.run(
        ["cc", "-Wall", "-Werror", "-I", CRATE / "include", "main.c", library], cwd=tmp_path, check=True
    )
    log = subprocess.check_output([tmp_path / "a.out", factory.spec(42).header_json(ENGINES["rust"].id)])
    assert hashlib.sha256(log).hexdigest() == HASH


def test_bad_headers_give_errors(run, factory):
    cases = {
        None: "null",
        b"\xff": "UTF-8",
        b"{": "EOF",
        b'{"\\u0000": 1}': "unknown field",
        factory.spec(42).header_json("simpy-4.1.2").encode(): "this engine is",
    }
    for header, words in cases.items():
        assert words in json.loads(run(header))["error"]
