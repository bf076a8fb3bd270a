"""Give a writer a hidden folder for unfinished files, and clear those that killed writers left."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def draft_folder(target: Path) -> Iterator[Path]:
    """A new folder beside `target`, which is deleted when the block ends.

    Its writer holds a lock, which the system releases however the writer ends. So an earlier
    draft of `target` whose lock is free has been abandoned.

    Args:
        target: the file that is being written.
    """
    from filelock import FileLock

    locks = re.compile(re.escape(f".{target.name}.") + r"[0-9a-f]{32}\.lock")
    for name in filter(locks.fullmatch, os.listdir(target.parent)):
        old = target.with_name(name)
        # Taking the lock fails if its writer is running, or if this drive cannot tell.
        with suppress(OSError, NotImplementedError), FileLock(old, timeout=0):
            _delete(old)

    lock_path = target.with_name(f".{target.name}.{uuid.uuid4().hex}.lock")
    lock, folder = FileLock(lock_path, timeout=1), lock_path.with_suffix(".part")
    try:
        with suppress(TimeoutError, NotImplementedError):  # some network drives have no locks
            lock.acquire()
        folder.mkdir()
        yield folder
    finally:
        lock.release()
        _delete(lock_path)


def _delete(lock_path: Path) -> None:
    shutil.rmtree(lock_path.with_suffix(".part"), ignore_errors=True)
    with suppress(OSError):
        lock_path.unlink()
