"""The `deltaic` command."""

import os
import sys

from deltaic import _native


def main() -> int:
    return _native.run_command_line([os.fsencode(argument) for argument in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
