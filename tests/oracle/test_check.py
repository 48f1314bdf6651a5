import json

import pytest


@pytest.mark.parametrize("corpus", ["real", "ops"])
def test_check_finds_no_error_in_what_litert_runs(flatlens, shared, corpus):
    folder = shared / "corpus" / corpus
    for case in json.loads((folder / "manifest.json").read_text()):
        if case["format"] != "graphdef" and case["oracle"] and "repacked" not in case.get("oracle_note", ""):
            problems = json.loads(flatlens("check", folder / case["file"], "--json").stdout)["problems"]
            assert [problem for problem in problems if problem["severity"] == "error"] == [], case["file"]
