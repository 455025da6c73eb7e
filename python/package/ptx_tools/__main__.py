"""The command `ptx-tools`."""

import signal
import sys

from ptx_tools._native import run


def main() -> int:
    """Runs the command line of this process, and gives its exit status."""
    # Python's own handler would hold Ctrl-C back until the command is done.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run(["ptx-tools", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
