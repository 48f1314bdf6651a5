import os
import subprocess
from pathlib import Path

import pytest
from editing import Editor

ROOT = Path(__file__).resolve().parents[2]


def pytest_addoption(parser):
    parser.addoption("--program", type=Path, help="an installed flatlens to test, in place of the build")


@pytest.fixture(scope="session")
def binary(pytestconfig):
    return pytestconfig.getoption("program") or ROOT / "build" / "flatlens"


@pytest.fixture(scope="session")
def shared():
    """The folder with the corpus and the acceptance suites."""
    folder = Path(os.environ.get("FLATLENS_SHARED", ROOT.parent / "shared"))
    if not (folder / "corpus").is_dir():
        pytest.fail(f"there is no corpus in {folder}")
    return folder


@pytest.fixture(scope="session")
def flatlens(binary):
    """Runs the program, checks its exit status and returns the finished process."""

    def run(*arguments, status=0):
        done = subprocess.run([binary, *map(str, arguments)], capture_output=True, text=True, errors="replace")
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def edit(flatlens, shared, tmp_path):
    """Edits a model of the corpus, and gives the path of the saved file."""
    return Editor(flatlens, shared, tmp_path)
