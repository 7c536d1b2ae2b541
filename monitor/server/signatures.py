"""Checks a webhook's HMAC-SHA256 signature."""

import hmac
from collections.abc import Mapping

from monitor.config.source import Signature
from monitor.times import SECOND

# An older request may be a recording.
_VALID_SECONDS = 300


def is_signed(scheme: Signature, secret: str, headers: Mapping[str, str], body: bytes, now: int) -> bool:
    header = headers.get(scheme.header, "")
    pairs = [part.strip().partition("=")[::2] for part in header.split(",")]
    # While a secret is being rotated there are several signatures.
    offered = [value for key, value in pairs if key == scheme.key] if scheme.key else [header]
    if scheme.timestamp_key or scheme.timestamp_header:
        stamp = headers.get(scheme.timestamp_header, "") if scheme.timestamp_header else ""
        stamp = dict(pairs).get(scheme.timestamp_key or "", stamp)
        if not (stamp.isdecimal() and len(stamp) < 12) or abs(int(stamp) - now // SECOND) > _VALID_SECONDS:
            return False
        body = f"{stamp}{scheme.separator}".encode() + body
    expected = hmac.digest(secret.encode(), body, "sha256").hex().encode()
    return any(hmac.compare_digest(expected, signature.lower().encode()) for signature in offered)
