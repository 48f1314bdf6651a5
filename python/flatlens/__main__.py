"""The flatlens command."""

import os
import signal
import sys

from . import _core


def main() -> int:
    # Python would hold these back until the command returns.
    for name in "SIGINT", "SIGPIPE":
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
    return _core.run_command([os.fsencode(word) for word in sys.argv])


if __name__ == "__main__":
    sys.exit(main())
