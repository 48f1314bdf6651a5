"""Packs the corpus's .tflite operator cases into tests/data/operator_cases.zip, for tests that run without it."""

import json
import sys
import zipfile
from pathlib import Path

KEPT_FACTS = ("file", "traits", "stateful", "operators", "signatures")


def pack(corpus, target):
    cases = [case for case in json.loads((corpus / "manifest.json").read_text()) if case["format"] == "tflite"]
    with zipfile.ZipFile(target, "w") as archive:

        def add(name, content):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 9)

        add("manifest.json", json.dumps([{key: case[key] for key in KEPT_FACTS if key in case} for case in cases]))
        for case in cases:
            model = corpus / case["file"]
            for file in sorted(model.parent.glob(f"{model.stem}.*")):
                if not file.name.endswith(".alt.npz"):
                    add(str(file.relative_to(corpus)), file.read_bytes())


if __name__ == "__main__":
    pack(Path(sys.argv[1]), Path(__file__).resolve().parents[1] / "data" / "operator_cases.zip")
