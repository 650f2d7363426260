from throughline.base import toml

SETTINGS = '''
top = true  # [not.a.table]
note = """
[nor.this]
"""
[ a."b.c" ]  # a comment
list = [
  "x # y",  # z
  { path = 'C:\\d', more = { n = 1 } },
  "last",
]
[projects."C:\\\\work"]
level.of = "trusted"
'''


def test_each_value_is_found_under_its_full_key():
    assert toml.settings(SETTINGS.replace("\n", "\r\n")) == {
        "top": ["true"],
        "note": ["\r\n[nor.this]\r\n"],
        "a.b.c.list": ["x # y", "last"],
        "a.b.c.list.path": ["C:\\d"],
        "a.b.c.list.more.n": ["1"],
        "projects.C:\\work.level.of": ["trusted"],
    }
