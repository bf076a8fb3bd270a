import re

from tests.support import CHECKOUT, run_python


def test_one_batch_passes_through_no_more_than_an_evenings_reading():
    printed = run_python(CHECKOUT / "scripts" / "reading_path.py")
    found = re.search(r"(\d+) files, ([\d,]+) lines of code, (\d+) calls deep", printed)
    files, lines, depth = (int(number.replace(",", "")) for number in found.groups())
    assert "core/fetch.py" in printed
    assert files <= 12 and lines <= 1000 and depth <= 12, printed
