import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphplan.dualgraph import values
from graphplan.model.errors import GraphplanError

IDS = list("abcdef")


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1,469", " 12", "2,000,001"], {}, [1469, 12, 2000001]),
        (["1,469", "12"], {}, [1469, 12]),
        (["1,469.5", 2.25, "0.125", "1e3"], {}, [1469.5, 2.25, 0.125, 1000]),
        (["1.469", "0.5"], {}, [1.469, 0.5]),
        (["1.469,5", "2.000", "3,5"], {}, [1469.5, 2000, 3.5]),
        (["1 469", "1\xa0000"], {}, [1469, 1000]),
        (["1,469", "3,5"], {"semicolons": True}, [1.469, 3.5]),
        (["1.469", "12"], {"decimal": "."}, [1.469, 12]),
        (["1.469", "12"], {"decimal": ","}, [1469, 12]),
        ([1.469, "2,5"], {"decimal": ","}, [1.469, 2.5]),
        (["", None, "N/A", "3"], {}, [np.nan, np.nan, np.nan, 3]),
    ],
)
def test_numbers_as_text(cells, options, expected):
    np.testing.assert_array_equal(values.read_numbers(cells, "n", IDS, **options), expected)


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["12", "1.469"], {}, r"ambiguous.*\(b\).*--decimal"),
        (["12", "1,469"], {"semicolons": True}, "ambiguous"),
        (["1,5", "1,469"], {}, "ambiguous"),
        (["1.5", "2.5", "1,5"], {}, r"not a number in 1 unit \(c\)"),
        (["12", "<5", "1_0"], {}, r"not a number in 2 units \(b, c\)"),
    ],
)
def test_doubtful_numbers_are_refused(cells, options, message):
    with pytest.raises(GraphplanError, match=message):
        values.read_numbers(cells, "n", IDS, **options)


@given(st.lists(st.integers(0, 10**12), max_size=6))
def test_whole_numbers_with_commas_read_back(numbers):
    assert values.read_numbers([f"{n:,}" for n in numbers], "n", IDS).tolist() == numbers


def test_ids_join_loosely_only_where_that_is_unambiguous():
    assert values.match(["1003", "1001.0", "X1", "9"], ["01001", "01003", "x1"]).tolist() == [
        *(1, 0, 2, -1)
    ]
    assert values.match(["1"], ["01", "001"]).tolist() == [-1]
    assert values.match(["01", "001"], ["1"]).tolist() == [-1, -1]
    assert values.match(["01", "1"], ["1"]).tolist() == [-1, 0]
    assert values.match(["37.10", "37.1"], ["37.1", "37.10"]).tolist() == [1, 0]


def test_labels_sort_as_numbers_only_if_all_are():
    assert values.read_plan([10, "9", 2.0], "d", IDS).labels == ["2", "9", "10"]
    assert values.read_plan([10, "9", "A"], "d", IDS).labels == ["10", "9", "A"]
    assert values.read_plan(["1.0E+01", "2.0", " 2"], "d", IDS).labels == ["2", "10"]
    for twin in ("01", "\uff11"):
        with pytest.raises(GraphplanError, match="differ only in case or leading zeros"):
            values.read_plan(["1", twin], "d", IDS)
    with pytest.raises(GraphplanError, match=r"blank for 3 units \(b, c, d\)"):
        values.read_plan(["1", "n/a", "#DIV/0!", np.inf], "d", IDS)
