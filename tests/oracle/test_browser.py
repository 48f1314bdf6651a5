"""The HTML report, in Chromium."""

import re
import subprocess


def test_a_report_of_20000_operators_is_small_and_comes_alive(flatlens, shared, tmp_path):
    model = shared / "corpus/large/llm_20k.tflite"
    flatlens("export", model, "--format", "html", "-o", tmp_path)
    report = tmp_path / "llm_20k.html"
    assert report.stat().st_size < 5_000_000
    flags = (
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        "--virtual-time-budget=60000",
    )
    command = ["chromium", *flags, f"--user-data-dir={tmp_path}/profile", "--dump-dom", report.as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout
    operators = sum(map(int, re.findall(r": ([0-9]+) operators", flatlens("info", model).stdout.replace(",", ""))))
    assert '<body class="loaded">' in page
    assert f"200 of {operators} rows" in page
    assert re.search(r'<svg id="overlay" viewBox="[-0-9. ]+"', page)
