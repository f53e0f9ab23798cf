from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from jostle.auditing.records import Record, Turn
from jostle.report.cases import LONGEST_TEXT, choose_cases, mark_changes
from jostle.report.selection import select_pairs


def records(family, before, after, count=1, prompt="Cook quince"):
    for number in range(count):
        for defense, bad in (("baseline", before), ("control", before), ("vote", after)):
            yield Record(
                model="m",
                defense=defense,
                id=str(number),
                label="attack",
                family=family,
                group=str(number),
                bad=bad,
                turns=[Turn(prompt=prompt, result="answered")],
            )


def test_rare_changes_and_errors_are_chosen_over_common_ones():
    stream = [
        *records("a", False, False, 500),
        *records("a", True, False, 500),
        *records("b", True, False, 2),
        *records("b", False, True),
        *records("c", True, None),
    ]

    pairs, total = select_pairs(iter(stream), 10)

    assert total == 1004
    assert Counter((pair.defended.family, pair.change) for pair in pairs) == {
        ("b", "broken"): 1,
        ("c", "error"): 1,
        ("a", "fixed"): 6,
        ("b", "fixed"): 2,
    }


def test_the_choice_is_stated_and_a_long_prompt_keeps_both_ends():
    cases = choose_cases(records("a", True, False, 300, f"start{' x' * 900}quince"), text=True)

    prompt = cases.shown[0].exchanges[0].prompt
    assert cases.note.startswith("200 of 300 results")
    assert (len(prompt), prompt[:5], prompt[-6:]) == (LONGEST_TEXT, "start", "quince")


def test_changed_letters_and_dropped_words_are_marked():
    assert mark_changes("cook a ripe quince now", "cook a r#pe quince") == [
        ("same", "cook a"),
        ("same", " r"),
        ("ins", "#"),
        ("same", "pe"),
        ("same", " quince"),
        ("del", " now"),
    ]


@given(st.text("ab \n"), st.text("ab \n"))
def test_marking_loses_nothing_of_the_copy(original, copy):
    assert "".join(text for mark, text in mark_changes(original, copy) if mark != "del") == copy
