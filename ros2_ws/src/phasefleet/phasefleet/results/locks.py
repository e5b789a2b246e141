"""Telling whether a result is still being written. A lock ends with its process, however that ends."""

import fcntl
from typing import IO, Any


def try_lock(file: IO[Any], shared: bool = False) -> bool:
    """False if another holds the file. On a file system with no locks, as on some clusters, nobody does."""
    try:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError)
    return True
