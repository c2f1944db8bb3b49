import pytest
from hypothesis import given
from hypothesis import strategies as st

from callsift.core.text import rounded
from callsift.core.units import clock_position, to_microseconds, to_samples


@given(st.integers(0, 384_000 * 86_400), st.integers(8000, 384_000))
def test_microseconds_name_a_sample_exactly(sample, rate):
    assert to_samples(to_microseconds(sample, rate), rate) == sample


@pytest.mark.parametrize(
    ("seconds", "shown"),
    [(0, "0:00"), (7, "0:07"), (59.97, "1:00"), (750.5, "12:30.5"), (3723, "1:02:03")],
)
def test_clock(seconds, shown):
    assert clock_position(seconds) == shown


@pytest.mark.parametrize(
    ("value", "shown"),
    [(0.5, "0.500"), (0.99962, "0.99962"), (0.00004, "4e-05"), (1.0, "1.000"), (1234.5, "1,234")],
)
def test_a_confidence_near_0_or_1_is_not_shown_as_either(value, shown):
    assert rounded(value) == shown
