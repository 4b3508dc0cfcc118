"""The `deltaic` command."""

import os
import sys

from deltaic import _native


def use_librdkafka_of_wheel() -> None:
    """Prefer the library that comes with `confluent-kafka`, if that is installed."""
    import importlib.util
    from pathlib import Path

    package = importlib.util.find_spec("confluent_kafka")
    if package is not None and package.origin is not None:
        for library in Path(package.origin).parents[1].glob("confluent_kafka.libs/librdkafka*"):
            os.environ.setdefault("DELTAIC_LIBRDKAFKA", str(library))


def main() -> int:
    if "ingest" in sys.argv:
        use_librdkafka_of_wheel()
    return _native.run_command_line([os.fsencode(argument) for argument in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
