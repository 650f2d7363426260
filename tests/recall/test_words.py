"""The one cutter of sentences and words, and the likeness of two texts."""

from throughline.base.words import likeness, own_words, sentences, terms, words


def test_a_sentence_ends_at_its_mark_and_not_within_a_name_or_an_abbreviation():
    text = "Use a lock, e.g. flock. Is v1.2 in a.py?\r\n\n- yes\n好。行吗？"
    assert sentences(text) == [
        "Use a lock, e.g. flock.",
        "Is v1.2 in a.py?",
        "- yes",
        "好。",
        "行吗？",
    ]


def test_code_and_quoted_lines_are_not_the_writers_words():
    assert words(own_words("Fix it\n```\nnever()\n```\n> Always\nnow")) == ["fix", "it", "now"]


def test_two_wordings_of_one_thing_are_alike():
    def alike(one, other):
        return likeness(set(terms(one)), set(terms(other)))

    assert alike("Deploys need a review", "review the deployment") == 1
    assert 0 < alike("review the deployment", "review the invoice") < 1
    assert alike("", "review") == alike("invoice", "review") == 0
