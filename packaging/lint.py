"""Checks or formats the project's sources; `./dev lint` and `./dev format` call this.

clang-tidy spends most of its time on library headers, so the files of a folder that share their compiler flags are
checked as one unit. Names in anonymous namespaces must therefore be unique within a folder.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
TOOLS = Path(sys.executable).parent
Command = list[str | Path]


def project_files(paths: list[str]) -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths]
    names = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout.split("\0")
    return [ROOT / name for name in names if (ROOT / name).is_file()]


def clang_flags(command: str) -> tuple[str, ...]:
    """A GCC command's flags, without its files and its precompiled header, which clang cannot read."""
    flags: list[str] = []
    words = iter(shlex.split(command)[1:])
    for word in words:
        if word in ("-o", "-c", "-include"):
            next(words)
        elif word not in ("-Winvalid-pch", "-Werror", "-fno-tree-ter") and not word.startswith("--param"):
            flags.append(word)
    return tuple(flags)


def members(unit: Path) -> list[Path]:
    """The sources that a unity file stands for, or else the file itself."""
    if unit.parent.name != "Unity":
        return [unit]
    return [Path(name) for name in re.findall(r'^#include "(.+)"', unit.read_text(), re.MULTILINE)]


def tidy_commands(sources: set[Path]) -> list[Command]:
    batches: dict[tuple[Path, tuple[str, ...]], list[Path]] = defaultdict(list)
    # Only the wheel's build knows the Python module.
    databases = [folder / "compile_commands.json" for folder in (BUILD, ROOT / "build-wheel")]
    unseen = set(sources)
    for entry in (entry for path in databases if path.exists() for entry in json.loads(path.read_text())):
        for source in unseen.intersection(members(Path(entry["file"]))):
            unseen.remove(source)
            batches[source.parent, clang_flags(entry["command"])].append(source)
    (BUILD / "lint").mkdir(exist_ok=True)
    ours = f"^{ROOT}/(app|core|views|tests|packaging|python|build/include)/"
    commands: list[Command] = []
    for index, ((_, flags), files) in enumerate(sorted(batches.items(), key=lambda batch: -len(batch[1]))):
        unit = BUILD / "lint" / f"batch_{index}.cpp"
        unit.write_text("".join(f'#include "{file}"\n' for file in sorted(files)))
        options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}", f"--header-filter={ours}"]
        commands.append(["clang-tidy-16", *options, unit, "--", *flags, "-w"])
    return commands


def commands_for(files: list[Path], fix: bool) -> list[Command]:
    cpp = [file for file in files if file.suffix in (".cpp", ".h")]
    python = [file for file in files if file.suffix in (".py", ".pyi")]
    typed = [file for file in python if not file.is_relative_to(ROOT / "tests")]
    shell = [file for file in files if file in (ROOT / "dev", ROOT / ".ci/run") or file.suffix == ".sh"]
    tools: list[tuple[Command, list[Path]]] = [
        (["clang-format-16", *(["-i"] if fix else ["--dry-run", "--Werror"])], cpp),
        ([TOOLS / "ruff", "format", *([] if fix else ["--check"])], python),
    ]
    if not fix:
        tools += [([TOOLS / "ruff", "check"], python), ([TOOLS / "mypy"], typed), (["shellcheck"], shell)]
    commands: list[Command] = [[*tool, *targets] for tool, targets in tools if targets]
    return commands if fix else commands + tidy_commands(set(cpp))


def passes(command: Command) -> bool:
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        print(done.stdout, flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fix", action="store_true", help="format instead of checking")
    parser.add_argument("paths", nargs="*", help="only files under these, relative to the project's root")
    args = parser.parse_args()
    with ThreadPoolExecutor(int(os.environ.get("FLATLENS_JOBS", os.cpu_count() or 1))) as pool:
        results = list(pool.map(passes, commands_for(project_files(args.paths), args.fix)))
    print(f"lint: {results.count(True)} of {len(results)} checks are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
