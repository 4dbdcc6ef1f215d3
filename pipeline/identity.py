"""Event ids. Reading the same record again gives the same id, which makes re-reading safe.

These derivations are part of the store format: changing one would store old records twice.
"""

import os
from collections import Counter, defaultdict

from xxhash import xxh3_64_digest, xxh3_64_hexdigest, xxh3_64_intdigest


def derive_id(*parts: object) -> str:
    """The id of a record that its source identifies, such as `derive_id("codex", session, 12)`."""
    return xxh3_64_hexdigest("\0".join(map(str, parts)).encode(errors="surrogatepass"))


def random_id() -> str:
    """The id of something that happens now and cannot be read again."""
    return os.urandom(8).hex()


def id_key(event_id: str) -> int:
    """An id as the signed 64-bit integer that the ledger and the tombstones hold."""
    return xxh3_64_intdigest(event_id.encode(errors="surrogatepass")) - (1 << 63)


class ContentIds:
    """Ids for one file's records that have none: content, plus how often it came before.

    Identical lines stay separate events, while a copy, a longer export or a file with its head
    cut off repeats none. It costs 8 bytes a record.
    """

    def __init__(self) -> None:
        self._seen: defaultdict[bytes, bytearray] = defaultdict(bytearray)
        self._repeats: Counter[bytes] = Counter()

    def next(self, content: bytes) -> str:
        digest = xxh3_64_digest(content)
        bucket = self._seen[digest[:2]]
        if bucket.find(digest) < 0:  # `in` is slower: it first tries the bytes as a number.
            bucket += digest
            return digest.hex()
        self._repeats[digest] += 1
        return derive_id(digest.hex(), self._repeats[digest])
