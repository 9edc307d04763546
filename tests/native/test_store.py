"""The store of compiled code, used by real processes with one tiny function."""

import os
import shutil
import subprocess
import sys

import pytest

from lesionflow.sources import PACKAGE
from tests.permissions import OBEYING_MODES, read_only

PROGRAM = """
from lesionflow.native.jit import entry

checks = []

def check():
    checks.append(double(4))
    return checks == [8]

@entry(check)
def double(x):
    return 2 * x

assert double(21) == 42
print(len(checks))  # one for each compilation
"""


@pytest.fixture
def start(tmp_path):
    def started(**variables):
        (tmp_path / "tmp").mkdir(exist_ok=True)
        places = {"XDG_CACHE_HOME": tmp_path / "cache", "HOME": tmp_path / "cache", "TMPDIR": tmp_path / "tmp"}
        command = [*OBEYING_MODES, sys.executable, "-c", PROGRAM]
        return subprocess.Popen(command, env=os.environ | places | variables, stdout=subprocess.PIPE)

    return started


def compilations(*processes):
    printed = [process.communicate()[0] for process in processes]
    assert not any(process.returncode for process in processes)
    return sum(map(int, printed))


def stored(folder):
    return [path for path in folder.rglob("*double*") if path.suffix != ".lock"]


def test_of_jobs_that_start_together_one_compiles(start):
    assert compilations(*[start() for _ in range(4)]) == 1


def test_a_damaged_or_deleted_file_is_compiled_again(start, tmp_path):
    compilations(start())
    (path,) = stored(tmp_path)
    whole = path.read_bytes()
    for content in b"", whole[:-20], whole[:200] + bytes([whole[200] ^ 1]) + whole[201:]:
        path.write_bytes(content)
        assert compilations(start()) == 1
    shutil.rmtree(tmp_path / "cache")
    assert [compilations(start()), compilations(start())] == [1, 0]


def test_two_processors_share_the_store_but_no_code(start):
    other = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    assert compilations(start(), start(**other), start(NUMBA_CPU_FEATURES="")) == 3
    assert compilations(start(), start(**other)) == 0


def test_a_read_only_store_is_read_and_new_code_goes_elsewhere(start, tmp_path):
    compilations(start())
    with read_only(tmp_path / "cache"):
        assert compilations(start()) == 0
        assert [compilations(start(NUMBA_CPU_NAME="generic")) for _ in range(2)] == [1, 0]
    assert len(stored(tmp_path / "cache")) == len(stored(tmp_path / "tmp")) == 1


def test_edited_source_is_compiled_again_and_moved_source_is_not(start, tmp_path):
    compilations(start())
    copy = shutil.copytree(PACKAGE, tmp_path / "elsewhere/lesionflow")
    assert compilations(start(PYTHONPATH=copy.parent)) == 0
    with (copy / "native/store.py").open("a") as file:
        file.write("# edited\n")
    assert compilations(start(PYTHONPATH=copy.parent)) == 1
