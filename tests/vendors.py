"""What the tests of particular stores share."""

import json

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa


def only(*kinds):
    """Runs a test that takes a `place` on these stores alone."""
    return pytest.mark.parametrize("place", kinds, indirect=True)


class ServiceAccount:
    """A Google account with a new key."""

    EMAIL = "robot@example.org"

    def __init__(self):
        self._key = rsa.generate_private_key(65537, 2048)

    def key_file(self, **more):
        pem = self._key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        return json.dumps({"client_email": self.EMAIL, "private_key": pem.decode(), **more})

    def verify(self, signature, text):
        self._key.public_key().verify(signature, text.encode(), padding.PKCS1v15(), hashes.SHA256())
