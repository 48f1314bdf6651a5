"""What ten times the operators cost in each subcommand, as whole processes. Names after the script choose rows."""

import sys
import tempfile

from graph import BUILD, measured, model_path

PAIRS = [("llm_10k", "llm_100k"), ("irregular_2k", "irregular_20k"), ("ports_2k", "ports_20k")]
COMMANDS = {
    "info": "info MODEL",
    "check": "check MODEL --target micro",
    "run": "run MODEL --random 1",
    "debug": "debug MODEL --random 1 -e continue -e back",
    "edit": "edit MODEL -e extract -e prune -e fold-constants -e merge-buffers -e strip-names -o OUT/model.tflite",
    "convert": "convert MODEL OUT/model.circle",
    "diff": "diff MODEL MODEL --run",
    "export": "export MODEL --format svg,dot,json,csv,npz,html,cc -o OUT",
}


def cost(command, name):
    """CPU seconds and peak MB."""
    with tempfile.TemporaryDirectory() as folder:
        words = [model_path(name) if word == "MODEL" else word.replace("OUT", folder) for word in command.split()]
        return measured([BUILD / "flatlens", *words], statuses=(0, 1))[1:3]


if __name__ == "__main__":
    print(f"| | {' | '.join(f'{large}: CPU s | MB | Times {small}' for small, large in PAIRS)} |")
    print(f"|---|{'--:|' * 3 * len(PAIRS)}")
    for verb in sys.argv[1:] or COMMANDS:
        cells = []
        for pair in PAIRS:
            (few_seconds, few_mb), (seconds, mb) = (cost(COMMANDS[verb], name) for name in pair)
            cells += [f"{seconds:.2f}", f"{mb:.0f}", f"{seconds / few_seconds:.1f} / {mb / few_mb:.1f}"]
        print(f"| {verb} | {' | '.join(cells)} |", flush=True)
