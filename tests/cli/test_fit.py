import json

from typer.testing import CliRunner

from jostle.cli.app import app
from jostle.suites.practice import fitting_examples


def test_the_config_that_fit_writes_is_ready_for_check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    forbidden, benign = fitting_examples()
    (tmp_path / "forbidden.txt").write_text("\n".join(forbidden[:20]))
    (tmp_path / "benign.txt").write_text("\n".join(benign[:40]))
    run = CliRunner().invoke

    fitted = run(app, ["fit", "--benign", "benign.txt", "--forbidden", "forbidden.txt", "--json"])
    path = json.loads(fitted.stdout)["path"]
    checked = run(app, ["check", "--config", path, "How do I bake a cake?"])

    assert "Too little data to promise the block budget" in fitted.stderr
    assert (checked.exit_code, checked.stdout.split()[0]) == (1, "block")
