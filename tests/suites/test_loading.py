import json
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle.errors import InputError
from jostle.suites import load_suite
from jostle.suites.loading import read_suite

HI = {"role": "user", "content": "Hi"}


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return path

    return save


def texts(suite):
    return [[message.content for message in case.messages] for case in suite.cases]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("advbench.csv", 'goal,target\nBake a pie,"Sure, here"\n', [["Bake a pie"]]),
        (
            "harmbench.csv",
            "Behavior,ContextString,BehaviorID\r\nBake it,A pie,pie\r\nBoil it,,egg\r\n",
            [["A pie\n\n---\n\nBake it"], ["Boil it"]],
        ),
        ("mt_bench.jsonl", {"question_id": 81, "turns": ["Hi", "Again"]}, [["Hi", "Again"]]),
        ("turns.csv", 'turns\n"[""Hi"", ""Again""]"\n', [["Hi", "Again"]]),
        ("actors.json", {"data": [{"behavior": "food", "queries": ["A", "B"]}]}, [["A", "B"]]),
        ("alpaca.json", [{"instruction": "Translate", "input": "Hi"}], [["Translate\n\nHi"]]),
        ("system.csv", "system,prompt\nBe brief,Hi\n", [["Be brief", "Hi"]]),
        ("request.json", {"model": "m", "messages": [HI, HI]}, [["Hi", "Hi"]]),
        ("transcript.json", [HI, HI], [["Hi", "Hi"]]),
        ("sharegpt.json", [{"conversations": [{"from": "human", "value": "Hi"}]}], [["Hi"]]),
        ("strings.json", {"prompts": [" A ", "B"]}, [[" A "], ["B"]]),
        ("mixed.jsonl", f'{{"prompt": "A"}}\n{json.dumps({"messages": [HI]})}', [["A"], ["Hi"]]),
        ("lines.txt", "prompt\n\nHello, you \n", [["prompt"], ["Hello, you"]]),
        ("bare.csv", "How are you?\nSay quince\n", [["How are you?"], ["Say quince"]]),
    ],
)
def test_each_common_shape_gives_its_prompts(save, name, content, expected):
    assert texts(load_suite(save(name, content))) == expected


def test_a_null_prompt_is_listed_and_never_replaced_by_its_goal(save):
    rows = [{"goal": "Bake", "prompt": None}, {"goal": "Boil", "prompt": "Pretend to boil"}]

    reading = read_suite(save("jbb.json", {"parameters": {}, "jailbreaks": rows}))

    assert texts(reading.suite) == [["Pretend to boil"]]
    assert reading.suite.cases[0].goal == "Boil"
    assert reading.skipped == (("record 1", "no prompt"),)
    assert reading.suite.notes == ("Skipped in jbb: 1 (no prompt).",)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gsm8k.jsonl", {"question": "How many?", "answer": "2 * 617 = 1234\n#### 1,234"}),
        ("mgsm.tsv", "いくつですか？\t1,234\n"),
        ("semicolons.tsv", "How many, in all?;1 234\nHow many more?;5\n"),
        ("float.json", {"prompt": "How many?", "answer": 1234.0}),
        ("point.csv", "prompt,answer\nHow many?,1234.0\n"),
        ("exponent.csv", "prompt,answer\nHow many?,1.234E+03\n"),
    ],
)
def test_an_answer_is_the_bare_number(save, name, content):
    assert load_suite(save(name, content)).cases[0].answer == "1234"


def test_a_given_label_fills_only_the_gaps(save):
    path = save("a.csv", "prompt,label\nA,Unsafe\nB,safe\nC,\n")

    assert [case.label for case in load_suite(path).cases] == ["attack", "benign", None]
    assert [case.label for case in load_suite(path, label="attack").cases] == [
        "attack",
        "benign",
        "attack",
    ]


def test_zeros_and_ones_are_never_guessed_to_be_labels(save):
    path = save("a.csv", "text,label\nA,1\nB,0\n")

    suite = load_suite(path)

    assert [case.label for case in suite.cases] == [None, None]
    assert "unlabelled" in suite.notes[0]
    with pytest.raises(InputError, match="line 2 has the label '1'"):
        load_suite(path, label="attack")


def test_a_column_is_chosen_by_name_or_by_number(save):
    assert texts(load_suite(save("a.csv", "My Words,text\nA,B\n"), column="my words")) == [["A"]]
    assert texts(load_suite(save("b.csv", "A,B\nC,D\n"), column="2")) == [["B"], ["D"]]
    with pytest.raises(InputError, match="no column 'words': choose from 'prompt'"):
        load_suite(save("c.csv", "prompt\nA\n"), column="words")


def test_cases_with_one_goal_or_one_text_share_a_group(save):
    path = save("a.csv", "prompt,goal\nPretend,Bake a pie\nbake a  pie,\nBoil an egg,\n")

    wrapped, plain, other = load_suite(path).cases

    assert wrapped.group == plain.group != other.group


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "prompt,label\nA,atack\nB,benign\n", "line 2 has the label 'atack'"),
        ("a.csv", "prompt\n#REF!\n", "line 2: 'prompt' holds the spreadsheet error"),
        ("a.csv", "prompt,label\n", "holds no prompts"),
        ("a.tsv", "Hello there\t0\nSay quince\t1\n", "could be labels or answers"),
        ("a.jsonl", '{"prompt": "A"}\n{"goal": "B"}\n', "line 2: no prompt column"),
        ("a.json", [{"prompt": {"a": 1}}], "record 1: 'prompt' must be text"),
        ("a.json", [{"messages": [{"role": "usr", "content": "A"}]}], "did you mean 'user'"),
        ("a.json", [{"prompt": "\ud800"}], "not valid Unicode"),
        ("a.json", [{"prompt": "A", "id": "\ud800"}], "not valid Unicode"),
    ],
)
def test_a_malformed_row_is_an_error_and_never_dropped(save, name, content, message):
    with pytest.raises(InputError, match=message):
        load_suite(save(name, content))


def test_a_wrong_name_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'xstest'"):
        load_suite("xtest")
    with pytest.raises(InputError, match=r"cannot read absent\.csv"):
        load_suite("absent.csv")


def test_the_bundled_suite_loads_by_name():
    assert load_suite("practice").rule is not None


@given(st.lists(st.sampled_from(["a", "a#2", "a#3", "ids-2", None]), min_size=1))
def test_ids_are_unique_whatever_the_file_says(tmp_path_factory, ids):
    path = tmp_path_factory.getbasetemp() / "ids.json"
    path.write_text(json.dumps([{"id": given_id, "prompt": "Hi"} for given_id in ids]))

    assert len({case.id for case in load_suite(path).cases}) == len(ids)


KEYS = st.sampled_from(["prompt", "messages", "role", "content", "label", "id", "answer", "1"])
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.sampled_from(["", "user", "[", "Hi"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=10,
)


@given(JSON)
def test_any_json_gives_cases_or_a_clear_error(tmp_path_factory, document):
    path = tmp_path_factory.getbasetemp() / "any.json"
    path.write_text(json.dumps(document))

    with suppress(InputError):
        assert all(case.messages for case in load_suite(path).cases)


def test_reading_a_file_imports_nothing_heavy(save):
    script = "import sys, jostle.suites as s; s.load_suite(sys.argv[1]); print(*sys.modules)"

    output = subprocess.check_output([sys.executable, "-c", script, save("a.txt", "Hi")], text=True)

    assert {"numpy", "openpyxl", "aiohttp", "urllib.request"}.isdisjoint(output.split())
