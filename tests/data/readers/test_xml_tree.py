import pytest

from gesture_early.errors import InputError


def test_an_entity_cannot_read_another_file(read, tmp_path):
    external_path = tmp_path / "other.txt"
    external_path.write_text("1 2")
    with pytest.raises(InputError, match="DOCTYPE"):
        read(
            "a.xml",
            f'<!DOCTYPE ink [<!ENTITY a SYSTEM "{external_path.as_uri()}">]><ink><trace>&a;</trace></ink>',
        )


def test_external_dtd_is_not_read(read, tmp_path):
    external_path = tmp_path / "other.dtd"
    external_path.write_text('<!ENTITY a "1 2">')
    with pytest.raises(InputError, match="&a; is not defined"):
        read("a.xml", f'<!DOCTYPE ink SYSTEM "{external_path.as_uri()}"><ink><trace>&a;</trace></ink>')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<ink>\n<trace>1 2", "line 2, column 11: .*truncated"),
        ("<ink><trace></ink>", "mismatched tag"),
        ('<?xml version="1.0" encoding="nonsense"?><ink/>', "encoding"),
        ("<svg/>", "must be <ink> or <Gesture>, got <svg>"),
        pytest.param("<ink>" * 300, "limit of 200 levels", id="deep"),
        pytest.param("<ink>" + "<a/>" * 1_000_000, "limit of 1,000,000 tags", id="long"),
    ],
)
def test_invalid_xml_error_gives_cause(read, text, message):
    with pytest.raises(InputError, match=rf"a\.xml.*{message}"):
        read("a.xml", text)
