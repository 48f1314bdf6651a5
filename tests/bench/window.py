"""The real window on an Xvfb display of its own: launch to painted graph, peak memory and search.

It needs the Debian packages xvfb and xdotool.
"""

import os
import select
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graph import BUILD, LARGE, model_path

MOBILENET = LARGE.parent / "real/tflite-support/mobilenet_v2_1.0_224_quant.tflite"
ROUNDS = 5
QUERIES = [
    ("a", False),
    ("fully", False),
    ("layer_1900 mul", False),
    ("float32", False),
    (r"_\d+7/.*k", True),
    (".", True),
]


@contextmanager
def display() -> Iterator[str]:
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1080x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield ":" + server.stdout.readline().strip()
        finally:
            server.terminate()


class Window:
    def __init__(self, model: Path, screen: str, home: str) -> None:
        folders = dict.fromkeys(["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"], home)
        settings = {"DISPLAY": screen, "QT_QPA_PLATFORM": "xcb", "QT_LOGGING_RULES": "flatlens.timing.info=true"}
        self.environment = os.environ | folders | settings
        self.started = time.monotonic()
        command = [BUILD / "flatlens", model]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, bufsize=0, env=self.environment)

    def wait_for(self, event: str) -> tuple[float, float]:
        """The monotonic clock and the window's CPU time when it logged the event."""
        while select.select([self.process.stderr], [], [], 120)[0] and (line := self.process.stderr.readline()):
            if line.split()[:2] == [b"flatlens.timing:", event.encode()]:
                return float(line.split()[2]), float(line.split()[3])
        raise RuntimeError(f"the window did not log {event}")

    def send(self, *words: str) -> None:
        subprocess.run(["xdotool", *words], check=True, env=self.environment, stdout=subprocess.DEVNULL)

    def workers_cpu(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def peak_mb(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024

    def search(self) -> tuple[float, float]:
        began, ended = self.wait_for("search-began"), self.wait_for("search-ended")
        return ended[0] - began[0], ended[1] - began[1]


@contextmanager
def window_on(model: Path, screen: str) -> Iterator[Window]:
    with tempfile.TemporaryDirectory() as home:
        window = Window(model, screen, home)
        try:
            yield window
        finally:
            window.process.terminate()
            window.process.wait()


def launch(window: Window) -> tuple[float, float, float]:
    painted, cpu = window.wait_for("graph-painted")
    time.sleep(0.3)
    return painted - window.started, cpu + window.workers_cpu(), window.peak_mb()


def print_row(name: str, runs: list[tuple[float, ...]], peak: float | None = None) -> None:
    wall, cpu = min(run[0] for run in runs), min(run[1] for run in runs)
    print(f"| {name} | {wall * 1000:.0f} | {cpu * 1000:.0f} | {f'{peak:.0f}' if peak else ''} |", flush=True)


def print_searches(window: Window) -> None:
    window.send("search", "--onlyvisible", "--name", "flatlens", "windowfocus", "--sync")
    window.send("key", "ctrl+f")
    window.search()
    patterns = False
    for query, is_pattern in QUERIES:
        if patterns != is_pattern:
            window.send("key", "alt+x")
            window.search()
            patterns = is_pattern
        window.send("key", "ctrl+a")
        runs = []
        for letter in query:
            window.send("type", letter)
            runs.append(window.search())
        kind = "pattern" if is_pattern else "text"
        print_row(
            f"llm_100k: slowest key of the {kind} `{query}`", [max(runs, key=lambda run: run[1])], window.peak_mb()
        )


def main() -> None:
    large = model_path("llm_100k")
    print("| | Wall ms | CPU ms | Peak MB |\n|---|---|---|---|")
    with display() as screen:
        for name, model in ("MobileNetV2", MOBILENET), ("llm_100k", large):
            runs = []
            for _ in range(ROUNDS):
                with window_on(model, screen) as window:
                    runs.append(launch(window))
            print_row(f"{name}: launch to painted graph", runs, max(run[2] for run in runs))
        with window_on(large, screen) as window:
            launch(window)
            print_searches(window)


if __name__ == "__main__":
    main()
