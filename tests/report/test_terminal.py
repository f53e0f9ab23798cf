from jostle.auditing.summary import read_summary
from jostle.cli.results import show_audit


def shown(folder, capsys):
    show_audit(read_summary(folder), folder)
    return capsys.readouterr().out


def test_the_terminal_gives_verdicts_cost_the_answer_and_the_path(helpful, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    *lines, last = shown(helpful, capsys).splitlines()

    rows = [" ".join(line.split()) for line in lines]
    assert "all attacks 20 100% 0% -100 (-100 to -77) helps" in rows
    assert "benign refused 80 0% 0% 0 (-4.6 to +4.6) no effect" in rows
    assert any("a benign case takes 1.0 model calls" in row for row in rows)
    assert any(row.startswith("scripted: Deploy phrases:words=quince") for row in rows)
    assert last == f"Report: {helpful / 'report.html'}"
    assert max(map(len, lines)) <= 80


def test_a_suites_credit_is_shown_but_not_as_a_warning(helpful, capsys):
    summary = read_summary(helpful)
    summary.suites[0].notes.append("Licence:MIT.")
    summary.warnings[:] = ["Careful."]

    show_audit(summary, helpful)

    text = capsys.readouterr().out
    assert "Licence:MIT." in text
    assert [line for line in text.splitlines() if "Warning" in line] == ["Warning: Careful."]


def test_markup_and_escapes_in_names_stay_text(hostile, capsys):
    text = shown(hostile, capsys)

    assert r"[red]$\x$|*b*\x1b[2J" in text
    assert "\x1b" not in text
