"""Runs the `pdrt` command that the package carries."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    command = Path(__file__).parent / "bin" / "pdrt"
    # Python ignores these signals, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command, ["pdrt", *sys.argv[1:]])


if __name__ == "__main__":
    main()
