"""Folders for the files that a lesson writes. They last until the kernel ends."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

# Deleting at exit is not enough. A kernel may be killed, and Windows cannot delete a file that
# the kernel still has open or mapped. So this program waits for its input to close, which happens
# when the kernel ends in any way, and then deletes what is left.
CLEANER = """
import os, shutil, sys, time
sys.stdin.buffer.read()
for _ in range(50):
    shutil.rmtree(sys.argv[1], ignore_errors=True)
    if not os.path.exists(sys.argv[1]):
        break
    time.sleep(0.2)
"""

# A kernel stops its child processes as it shuts down, so the cleaner must not be one. This
# program starts it, apart from the kernel's terminal and signals, and ends at once.
STARTER = """
import subprocess, sys
flags = subprocess.CREATE_NO_WINDOW if sys.platform == "win32" else 0
command = [sys.executable, "-I", "-S", "-c", *sys.argv[1:]]
subprocess.Popen(command, stdin=sys.stdin, start_new_session=True, creationflags=flags)
"""


def scratch_folder() -> Path:
    """Make a new, empty folder, which is deleted when Python ends or the kernel restarts.

    Each call gives another folder. So a cell that runs again never overwrites a file that an
    older dataset is still reading, which Windows would refuse.
    """
    return Path(tempfile.mkdtemp(dir=_root()))


@cache
def _root() -> str:
    root = tempfile.mkdtemp(prefix="d2lloader-lesson-")
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    read_end, _ = os.pipe()  # the other end stays open for as long as this process lives
    subprocess.run(
        [sys.executable, "-I", "-S", "-c", STARTER, CLEANER, root],
        stdin=read_end,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=os.path.dirname(root),  # Windows could not rename a folder that the cleaner was in
    )
    os.close(read_end)
    return root
