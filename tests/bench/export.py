"""Times the export of the real corpus, and shows that peak memory does not follow the number of files."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ROUNDS = 3


def measure(source: Path, formats: str) -> tuple[float, float, float, int]:
    """Wall-clock seconds, CPU seconds, peak MiB and the files written, for a run into an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        command = [ROOT / "build/flatlens", "export", source, "--format", formats, "-o", folder, "--jobs", "2"]
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        assert process.returncode == 0
        files = sum(path.is_file() for path in Path(folder).rglob("*"))
    return wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, files


def main() -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    real = Path(os.environ.get("FLATLENS_SHARED", ROOT.parent / "shared")).resolve() / "corpus/real"
    models = [path for path in real.rglob("*") if path.suffix in (".tflite", ".circle", ".pb", ".pbtxt")]
    print("| Formats | Models | Files written | Wall s | CPU s | Peak MiB |")
    print("|---|--:|--:|--:|--:|--:|")
    for formats, copies in (("svg,json", 1), ("svg,json", 4), ("svg,json", 16), ("html", 1)):
        with tempfile.TemporaryDirectory() as folder:
            for copy in range(copies):
                for model in models:
                    link = Path(folder) / str(copy) / model.relative_to(real)
                    link.parent.mkdir(parents=True, exist_ok=True)
                    link.symlink_to(model)
            runs = [measure(Path(folder), formats) for _ in range(ROUNDS if copies == 1 else 1)]
        wall, cpu, peak, files = map(statistics.median, zip(*runs, strict=True))
        print(f"| {formats} | {len(models) * copies:,} | {files:,} | {wall:.2f} | {cpu:.2f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
