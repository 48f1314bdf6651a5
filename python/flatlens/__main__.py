"""The flatlens command."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and a program that it starts would too.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    folder = os.path.dirname(os.path.abspath(__file__))
    environment = os.environ | {"FONTCONFIG_FILE": os.path.join(folder, "fonts.conf")}
    # It would lead to the plugins of another Qt.
    environment.pop("QT_PLUGIN_PATH", None)
    environment.pop("QT_QPA_PLATFORM_PLUGIN_PATH", None)
    os.execve(os.path.join(folder, "flatlens-command"), ["flatlens", *sys.argv[1:]], environment)


if __name__ == "__main__":
    main()
