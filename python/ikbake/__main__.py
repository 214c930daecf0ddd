"""The `ikbake` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the same code as the Rust program, and returns its exit status."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        # Python's handler would only act once the command had finished.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["ikbake", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
