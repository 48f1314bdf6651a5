import zipfile

from cases.archive import ARCHIVE, write_archive


def models_and_inputs(path):
    """Float outputs are left out, since their last bits may depend on the machine."""
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if ".out" not in name}


def test_packed_cases_are_the_generators(tmp_path):
    write_archive(tmp_path / "cases.zip")
    packed, fresh = models_and_inputs(ARCHIVE), models_and_inputs(tmp_path / "cases.zip")
    stale = sorted(name for name in packed | fresh if packed.get(name) != fresh.get(name))
    assert not stale, "run `python -m tests.oracle.cases`"
