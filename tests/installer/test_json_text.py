"""A settings file keeps its comments and its layout while entries come and go."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from throughline.check.hook_entries import blank_comments
from throughline_installer.json_text import edited


def value_of(content):
    return json.loads(blank_comments(content.decode("utf-8-sig")))


@pytest.mark.parametrize(
    "text",
    [
        '// top\n{\n  "a": 1 // last, with "quotes"\n}\n// end\n',
        '{\n\t/* one */ "a": "http://x/*y*/", // two\n\t"hooks": {\n\t\t// none yet\n\t}\n}',
        '\ufeff{\r\n    "a": [1, 2],\r\n    "hooks": {\r\n        // "Stop": []\r\n    }\r\n}\r\n',
    ],
)
def test_adding_and_removing_gives_the_same_bytes(text):
    before = value_of(text.encode())
    wanted = {**before, "hooks": {"Stop": [{"command": "x"}]}, "names": ["a", "b"]}
    added = edited(text.encode(), wanted)
    assert value_of(added) == wanted
    assert edited(added, before) == text.encode()


VALUES = st.recursive(
    st.sampled_from([0, 7, None, "a", "// b", '", \n', "😀"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=6,
)
OBJECTS = st.dictionaries(st.sampled_from("abc"), VALUES)


@settings(max_examples=100)
@given(OBJECTS, OBJECTS, st.sampled_from([" // note, ]\n", " /* , */ ", "\n"]))
def test_any_change_gives_the_value_asked_for(old, new, gap):
    text = re.sub("\n", gap, json.dumps(old, indent=2))
    assert value_of(edited(text.encode(), new)) == new
