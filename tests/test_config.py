import pytest
from hypothesis import given
from hypothesis import strategies as st

from jostle import Guard
from jostle.config import Config
from jostle.defenses.registry import build_defenses
from jostle.errors import ConfigError

STACK = """
[[defense]]
name = "phrases"
words = ["quince"]
on_flag = "review"

[[defense]]
name = "vote"
when = "review"
probe_tokens = 16
"""


@pytest.fixture
def written(tmp_path):
    def write(text, encoding="utf-8"):
        path = tmp_path / "jostle.toml"
        path.write_text(text, encoding)
        return path

    return write


def test_a_file_and_the_same_specs_build_the_same_guard(written):
    specs = "phrases:words=quince,on_flag=review+vote:when=review,probe_tokens=16"

    assert Guard.from_file(written(STACK)).fingerprint == Guard(defenses=specs).fingerprint


def test_a_file_as_people_type_it_reads_like_a_clean_one(written):
    typed = STACK.replace('"vote"', '"Vote"').replace("probe_tokens", "Probe-Tokens")
    clean = Config.from_file(written(STACK))

    assert Config.from_file(written(typed.replace("\n", "\r\n"), "utf-8-sig")) == clean


def test_choices_and_names_in_tables_are_read_in_any_letter_case(written):
    text = 'on_error = "Allow"\ntrusted_roles = ["SYSTEM"]\nnotice = "Stop"\n[audit]\nSeed = 3'

    config = Config.from_file(written(text))

    assert (config.on_error, config.trusted_roles) == ("allow", ("system",))
    assert (config.notice, config.audit) == ("Stop", {"seed": 3})


def test_the_fingerprint_follows_decisions_and_not_addresses():
    def fingerprint(defense="vote", **settings):
        return Guard(defenses=defense, **settings).fingerprint

    assert fingerprint() == fingerprint("vote:copies=10", base_url="http://127.0.0.1:1")
    assert len({fingerprint(), fingerprint("vote:copies=9"), fingerprint(on_error="allow")}) == 3


@pytest.mark.parametrize("defense", ["none", "default", "phrases:words=a,b+smoothllm:rate=0.2"])
def test_a_config_survives_being_written_and_read(written, tmp_path, defense):
    config = Config(defense=defense, notice='Say "no".', gateway={"port": 1})

    read = Config.from_file(written(config.to_toml(tmp_path)))

    assert (read.fingerprint, read.notice, read.gateway) == (
        config.fingerprint,
        config.notice,
        {"port": 1},
    )


def test_a_file_without_a_stack_gets_the_default_one(written):
    assert Config.from_file(written("version = 1")).fingerprint == Guard().fingerprint


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[defenses]]\nname = "vote"', "did you mean 'defense'"),
        ('[[defense]]\nname = "smoothlm"', "did you mean 'smoothllm'"),
        ('[[defense]]\nname = "vote"\ncopys = 3', "did you mean 'copies'"),
        ("[[defense]]\ncopies = 3", "needs a name"),
        ('defense = ["smoothllm", "smoothllm"]', "keep one"),
        ('defense = ["vote:when=review"]', "add a gate"),
        ('defense = ["phrases"]', "'words' is required"),
        ('defense = ["default:copies=3"]', "has no settings"),
        ('on_error = "alow"', "did you mean 'allow'"),
        ("", "holds no settings"),
        ('[audit]\nmedia = "refuse"', "move that line above the first table"),
        ('[gateway]\nOn-Error = "allow"', "move that line above the first table"),
        ("max_chars = 1\nMax-Chars = 2", "one setting twice"),
        ("model =\u00a0'practice'", "retype the no-break space"),
        ("model = \u201cpractice\u201d", "retype the left double quotation mark"),
        ("```toml", "remove or retype the grave accent"),
        ("version = 2", "upgrade jostle"),
        ("model = ", "not valid TOML.*line 1"),
    ],
)
def test_a_wrong_file_is_refused_with_the_fix(written, text, message):
    with pytest.raises(ConfigError, match=message):
        Config.from_file(written(text + "\n"))


@given(st.lists(st.from_regex(r"[a-z][a-z+: ]{0,6}[a-z]", fullmatch=True), min_size=1, max_size=4))
def test_a_list_in_a_spec_ends_at_the_next_setting(words):
    [defense] = build_defenses(f"phrases:words={','.join(words)},on_flag=review")

    assert (defense.words, defense.on_flag) == (tuple(words), "review")
