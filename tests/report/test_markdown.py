import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from jostle.report.document import Code, Document, Section
from jostle.report.markdown import escaped, render_markdown

PARSER = MarkdownIt().enable(["table", "strikethrough"])


@given(st.text("a1 \\`*_[]()<>|&#~!-+=.:/;").filter(str.strip))
def test_escaped_text_reads_back_as_one_plain_paragraph(text):
    opening, inline, _ = PARSER.parse(escaped(text))

    assert opening.type == "paragraph_open"
    assert [(part.type, part.content) for part in inline.children] == [
        ("text", " ".join(text.split()))
    ]


@pytest.mark.parametrize(
    ("text", "shown"),
    [("http://a.test", r"http\://a.test"), ("www.a.test", r"www\.a.test"), ("@a", r"\@a")],
)
def test_addresses_and_mentions_do_not_become_links(text, shown):
    assert escaped(text) == shown


def test_a_command_cannot_close_its_code_block():
    document = Document(title="t", scope="", sections=[Section("s", [Code("a '\n```\n# b'")])])

    fence = PARSER.parse("".join(render_markdown(document)))[-1]

    assert fence.content == "a '\n```\n# b'\n"
