"""`QueryBuilder`, under the module name that `deltalake` gives it."""

from deltaic.connection import QueryBuilder

__all__ = ["QueryBuilder"]
