"""Every failure of a table or a query is a `DeltaError`."""


class DeltaError(Exception):
    """The message names the cause."""


class InvalidArgumentError(DeltaError, ValueError):
    """The call itself is wrong."""


class TableNotFoundError(DeltaError):
    """There is no Delta table at the path."""


class SchemaMismatchError(DeltaError):
    """The data does not fit the table's columns."""


class DeltaProtocolError(DeltaError):
    """The table has a feature that Deltaic cannot handle."""


class CommitFailedError(DeltaError):
    """A concurrent commit won, and nothing was committed. It is safe to try again."""


class CommitUnknownError(DeltaError):
    """The commit may have landed. Read the history before trying again."""


class StorageError(DeltaError, OSError):
    """A file could not be read or written."""
