import warnings

import numpy as np
import pytest
from hypothesis import given

from d2lloader import read_table
from tests.support import damaged, real_data, save

pytestmark = pytest.mark.needs("pandas")

CLEAN = "size,température,Kind\n1.5,-20,dog\n2.25,3e2,cat\n0.5,1000,dog\n4,7,cat\n"
LINES = CLEAN.splitlines()
FEATURES = [[1.5, -20], [2.25, 300], [0.5, 1000], [4, 7]]


def each_line(change):
    return "\n".join(change(k, line) for k, line in enumerate(LINES))


SAVED = {
    "clean": CLEAN.encode(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16 tabs": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no BOM": CLEAN.encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1000", "1.000"),
    "Excel's hint": "sep=|\n" + CLEAN.replace(",", "|"),
    "whitespace": CLEAN.replace(",", "  \t "),
    "title": "Pets, measured in 2024\n\n" + CLEAN,
    "padded titles": "Pets,,\nExported:,2024,\n,,\n" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("cat\n", "cat\n\n,,\n"),
    "stray spaces": each_line(lambda k, line: f" {line.replace(',', ' , ')}\u00a0"),
    "quoted": each_line(lambda k, line: '"' + line.replace(",", '", "') + '" '),
    "thousands": CLEAN.replace("1000", '"1,000"'),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "pandas index": each_line(lambda k, line: f"{k - 1 if k else ''},{line}"),
    "two indices": each_line(lambda k, line: f"{k},{9 - k},{line}" if k else f",Unnamed: 0,{line}"),
    "R row names": each_line(lambda k, line: f'"{k}",{line}' if k else line),
    "NumPy comment": "# " + CLEAN,
}


def read(tmp_path, text, *arguments, **options):
    contents = text if isinstance(text, bytes) else text.encode()
    return read_table(save(tmp_path / "table.csv", contents), *arguments, **options)


@pytest.mark.parametrize("how", SAVED)
def test_a_table_as_people_save_it_gives_the_clean_files_result(tmp_path, how):
    table = read(tmp_path, SAVED[how], " KIND")
    assert (table.columns, table.classes) == (["size", "température"], ["cat", "dog"])
    assert (table.features.tolist(), table.labels.tolist()) == (FEATURES, [1, 0, 1, 0])
    assert (table.features.dtype, table.labels.dtype) == (np.float32, np.int64)


def test_without_a_header_no_row_is_lost_and_the_target_is_last(tmp_path):
    assert read(tmp_path, "\n".join(LINES[1:])).features.tolist() == FEATURES
    table = read(tmp_path, "1;2,5\n3;4,5\n")
    assert (table.labels.dtype, table.labels.tolist(), table.columns) == (
        np.float32,
        [2.5, 4.5],
        ["0"],
    )
    assert read(tmp_path, "1 2\n3 4\n", False)[1].tolist() == [3, 4]


def test_the_airfoil_file_equals_numpys_reading():
    path = real_data("airfoil") / "airfoil_self_noise.dat"
    table = read_table(path)
    np.testing.assert_array_equal(np.column_stack(table.arrays), np.loadtxt(path, np.float32))


def test_a_dataframe_is_read_like_its_file(tmp_path):
    import pandas as pd

    frame = pd.read_csv(save(tmp_path / "t.csv", SAVED["pandas index"].encode()))
    assert read_table(frame, "kind").features.tolist() == FEATURES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("3e2", "warm"), "row 3, column 'température': 'warm' is not a number"),
        ("Title\n\n" + CLEAN.replace("0.5", ""), "row 6, column 'size': '' is not a number"),
        (CLEAN.replace("4,7,cat", "4,7,"), "row 5, column 'Kind': '' is not a label"),
        (CLEAN.replace("3e2", "1e39"), "too large"),
        (CLEAN.replace("3e2", '"3,5"'), "'3,5' is not a number whose decimal mark is '.'"),
        (CLEAN.replace("-20,", ""), "row 2: there are 2 cells, and not 3"),
        (CLEAN.replace("1000", "1,000"), "row 4: there are 4 cells"),
        (CLEAN.replace("dog", "Cat"), "'Cat' and 'cat', which look like one"),
        (CLEAN.replace("dog", "cat."), "look like one"),
        (CLEAN.replace("dog", "\uff43at"), "look like one"),
        (CLEAN.replace("2.25", '"2.25'), "quotation mark"),
        ("a;b\n1,234;5\n2,500;6\n", "'1,234' could be read in two ways"),
        ("1,oops\n2,3\n4,5\n6,7\n", "row 1: cannot tell whether"),
        ("1\n2,3\n4,5\n6,7\n", "row 1: there are 1 cells"),
        ("0,1,2\n5,6,7\n8,9,9\n", "header=True"),
        ("name,x,y\nAda,1,2\nBo,3,4\n", r"drop=\['name'\]"),
        ("x,y\n1,2\n3,two\n5,6\n", "row 3, column 'y': 'two'"),
        ("", "no rows"),
        (b"PK\x03\x04\0\0", "save it from your spreadsheet as CSV"),
    ],
    ids=lambda value: ascii(value)[-24:],
)
def test_what_is_wrong_or_ambiguous_is_an_error_that_says_where(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


def test_the_caller_can_say_how_to_treat_gaps_and_doubts(tmp_path):
    gappy = CLEAN.replace("3e2", "?")
    assert read(tmp_path, gappy, missing=-1).features[:, 1].tolist() == [-20, -1, 1000, 7]
    with pytest.warns(UserWarning, match="left out 1 of the 4 rows"):
        assert read(tmp_path, gappy, missing="drop").labels.tolist() == [1, 1, 0]
    assert read(tmp_path, gappy, drop=[1], classes=["dog", "cat"]).labels.tolist() == [0, 1, 0, 1]
    assert read(tmp_path, "a;b\n1,250;5\n", decimal=",").features.tolist() == [[1.25]]
    assert read(tmp_path, "0,1,2\n5,6,7\n", header=True).features.tolist() == [[5, 6]]


def test_a_file_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr("d2lloader.datasets.table_cells.MAX_BYTES", 10)
    with pytest.raises(ValueError, match="over 10 bytes"):
        read(tmp_path, CLEAN)


@given(damaged(SAVED["padded titles"].encode()) | damaged(SAVED["UTF-16 tabs"]))
def test_a_damaged_table_gives_finite_numbers_or_an_error_that_names_it(tmp_path_factory, data):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        try:
            table = read(tmp_path_factory.mktemp("damaged"), data)
        except ValueError as error:
            assert "table.csv" in str(error)
        else:
            assert np.isfinite(table.features).all() and len(table) <= 8
