"""The signed tokens with which a NATS server runs in operator mode, where users log in with a
credentials file."""

import base64
import binascii
import json
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

#: What makes a key's text start with that letter.
_PREFIXES = {"operator": 14 << 3, "account": 0, "user": 20 << 3}
_SEED_PREFIX = 18 << 3


class _Key:
    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._key = Ed25519PrivateKey.generate()
        prefix = _PREFIXES[kind]
        self.public = _key_text(bytes([prefix]) + self._key.public_key().public_bytes_raw())
        start = bytes([_SEED_PREFIX | prefix >> 5, (prefix & 31) << 3])
        self.seed = _key_text(start + self._key.private_bytes_raw())

    def vouch_for(self, other: "_Key", **claims: object) -> str:
        header = {"typ": "JWT", "alg": "ed25519-nkey"}
        own = {"type": other.kind, "version": 2, **claims}
        body = {"iat": 1, "iss": self.public, "sub": other.public, "name": other.kind, "nats": own}
        signed = ".".join(_url_text(json.dumps(part).encode()) for part in (header, body))
        return f"{signed}.{_url_text(self._key.sign(signed.encode()))}"


def operator_settings(credentials_file: Path) -> dict[str, object]:
    """Writes a new user's credentials, and gives the settings of a server that admits them."""
    operator, system, account, user = map(_Key, ["operator", "account", "account", "user"])
    unlimited = dict.fromkeys(["subs", "data", "payload"], -1)
    limits = unlimited | dict.fromkeys(["conn", "imports", "exports"], -1) | {"wildcards": True}
    storage = dict.fromkeys(["disk_storage", "streams", "consumer"], -1)
    blocks = {"NATS USER JWT": account.vouch_for(user, **unlimited), "USER NKEY SEED": user.seed}
    credentials_file.write_text(
        "".join(
            f"-----BEGIN {name}-----\n{text}\n------END {name}------\n\n"
            for name, text in blocks.items()
        )
    )
    return {
        "authorization": None,
        "operator": operator.vouch_for(operator),
        "system_account": system.public,
        "resolver": "MEMORY",
        "resolver_preload": {
            system.public: operator.vouch_for(system, limits=limits),
            account.public: operator.vouch_for(account, limits=limits | storage),
        },
    }


def _key_text(data: bytes) -> str:
    checked = data + binascii.crc_hqx(data, 0).to_bytes(2, "little")
    return base64.b32encode(checked).decode().rstrip("=")


def _url_text(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
