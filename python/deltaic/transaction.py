"""The commit options, under the module name that `deltalake` gives them."""

from deltaic.properties import CommitProperties, PostCommitHookProperties, Transaction

__all__ = ["CommitProperties", "PostCommitHookProperties", "Transaction"]
