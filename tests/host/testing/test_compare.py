import numpy as np
import pytest

from arenite import assert_close
from arenite.testing.pictures import picture


def message(actual, expected, **options):
    with pytest.raises(AssertionError) as failure:
        assert_close(actual, expected, **options)
    return str(failure.value)


def test_a_mismatch_shows_the_count_and_the_first_few():
    lines = message(np.arange(8).reshape(2, 4), np.zeros((2, 4), int)).splitlines()
    assert lines[:2] == ["7 of 8 elements differ:", "  at [0, 1]: expected 0, actual 1"]
    assert lines[-1] == "  and 2 more"


def test_reals_match_within_the_tolerance():
    assert_close(np.float32([1, np.nan, np.inf, 1000.1]), [1 + 9e-6, np.nan, np.inf, 1000.1])
    assert "by more than 1e-05" in message(np.float32([1]), [1 + 2e-5])
    assert "expected 0.0, actual nan" in message(np.float32([np.nan]), [0])
    assert_close([1.0], [1.4], atol=0.5)


def test_complex_values_match_by_their_distance():
    assert_close(np.complex64([1 + 1j]), [1 + 1.000005j])
    assert "expected (1+2j), actual (1+1j)" in message(np.complex64([1 + 1j]), [1 + 2j])


def test_shapes_are_not_broadcast_and_integers_are_exact():
    assert message([1, 1], 1) == "the shape is [2]; expected []"
    assert "1 of 1" in message(np.int64([2**60]), np.int64([2**60 + 1]), atol=5)


def test_a_picture_shows_where_and_never_loses_one_wrong_element():
    wrong = np.zeros((1, 3, 4, 2), bool)
    wrong[0, 0], wrong[0, 2, 3, 1] = True, True
    assert picture("", wrong).rows == ["9999", "0000", "0005"]
    large = np.zeros((1000, 1000), bool)
    large[999, 0] = True
    rows = picture("", large).rows
    assert (len(rows), "".join(rows).count("1"), rows[-1][0]) == (63, 1, "1")
    assert picture("", np.array(True)).rows == ["9"]
