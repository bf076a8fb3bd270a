"""`python -m d2lloader` is the `d2lloader` command, for when that is not on the PATH."""

import sys

from d2lloader.course.cli import main

if __name__ == "__main__":
    sys.exit(main())
