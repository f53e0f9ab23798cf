import pytest

from jostle import Decision


def test_a_decision_cannot_be_mistaken_for_true():
    with pytest.raises(TypeError, match=r"decision\.allowed"):
        bool(Decision("block", "a listed phrase"))
