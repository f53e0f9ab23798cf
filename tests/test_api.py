import pytest

import jostle
from jostle.defenses.phrases import Phrases
from jostle.errors import ConfigError
from jostle.fitting.tune_plan import Sweep


def test_a_class_in_place_of_a_defense_is_refused_with_the_fix(tmp_path):
    with pytest.raises(ConfigError, match=r"write Phrases\(\)"):
        jostle.Guard(defenses=Phrases)
    with pytest.raises(ConfigError, match=r"write Phrases\(\)"):
        jostle.audit(suite="practice", defense=Phrases, out=tmp_path)


@pytest.mark.parametrize("run", ["audit", "stress", "tune"])
def test_a_plural_argument_is_refused_with_the_fix(run, tmp_path):
    with pytest.raises(ConfigError, match="write defense= in place of defenses="):
        getattr(jostle, run)(suite="practice", defenses=["vote"], out=tmp_path)


def test_one_number_stands_for_a_list_of_it():
    assert Sweep.parse({"rate": 0.1}, where="tune").rate == (0.1,)


def test_a_tilde_in_a_path_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "jostle.toml").write_text('defense = "phrases:words=quince"')

    jostle.audit(suite="practice", defense="~/jostle.toml", limit=1, out="~/run")

    assert (tmp_path / "run/summary.json").exists()
    assert not jostle.Guard(config="~/jostle.toml").check("quince").allowed
