import json
import os
import re
import subprocess
import sys
from pathlib import Path

import flatlens
import numpy as np
from PIL import Image

FLOAT, INT8 = flatlens.SAMPLES / "digits_float.tflite", flatlens.SAMPLES / "digits_int8.tflite"
DIGIT = flatlens.SAMPLES / "digit.png"


def run(*words, status=0, **environment):
    command = [Path(sys.executable).with_name("flatlens"), *words]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == status, done.stderr
    return done


def test_a_comparison_is_printed_and_drawn(tmp_path):
    done = run("diff", FLOAT, INT8, "--json", "--html", tmp_path / "page.html", status=1)
    assert json.loads(done.stdout)["summary"] == "Quantized to int8; nothing else changed."
    assert "<svg" in (tmp_path / "page.html").read_text()


def test_an_answer_is_drawn(tmp_path):
    run("run", INT8, "--input", DIGIT, "--draw", tmp_path / "answer.png")
    assert np.asarray(Image.open(tmp_path / "answer.png").convert("L")).std() > 10


def test_a_script_in_utf16_is_read(tmp_path):
    (tmp_path / "script").write_text("rename-tensor picture größe\r\n", encoding="utf-16")
    run("edit", FLOAT, "--script", tmp_path / "script", "-o", tmp_path / "out.tflite")
    assert "größe".encode() in (tmp_path / "out.tflite").read_bytes()


def test_drawing_takes_only_the_c_and_cpp_libraries_from_the_system(tmp_path):
    run("export", INT8, "--format", "png,pdf", "-o", tmp_path, LD_DEBUG="files", LD_DEBUG_OUTPUT=tmp_path / "log")
    # Python comes first, and the command takes its place.
    logs = [path.read_text().rpartition("needed by flatlens [")[2] for path in tmp_path.glob("log.*")]
    loaded = {Path(path).resolve() for log in logs for path in re.findall(r"calling init: (.+)", log)}
    own = {path for path in loaded if path.is_relative_to(Path(flatlens.__file__).resolve().parents[1])}
    assert {"libQt6Gui", "libgvc"} <= {path.name.partition("-")[0] for path in own}
    for path in loaded - own:
        assert re.match(r"ld-linux|lib(c|m|z|dl|pthread|gcc_s|stdc\+\+)\.so", path.name)
