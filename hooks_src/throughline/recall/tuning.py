"""Recall's tuned numbers. `benchmarks/recall_quality.py` and `replay.py` show what a change does.

A "share" is the part of a question that a text has, with each term weighed by its rarity.
"""

# What a term of the question counts for, beside 1 for a plain word.
LIGHT_WORD = 0.4
PART_OF_WORD = 0.5
SYNONYM = 0.6
RECORD_ID = 3.0
#: A message's words, beside those of the next, where "that bug" takes its subject from them.
FADING = 0.8

# BM25: how soon repeats stop counting, and how much length counts against a text.
K1, B, B_OF_MESSAGES = 1.2, 0.75, 0.3
# What a use of a term counts for: in a title, in a question, and so many messages away.
IN_TITLE, IN_QUESTION = 3, 0.4
IN_NEIGHBOUR = {-2: 0.25, -1: 0.3, 1: 0.2, 2: 0.1}
#: The factor for a message with the right label, and for a text of the time that is asked about.
CUE = 1.5
#: A longer message is likelier to hold an answer: its length, up to a limit, to this power.
LENGTH_POWER, USUAL_LENGTH, LONGEST = 0.1, 100, 400
#: By source: messages say what was meant, episodes tell stories, records hold exact values.
STANDING = (0.7, 0.55, 1.0, 0.85)
#: The factor for a source with no answer, an open question, and what this session just said.
DEMOTED = 0.1

#: So many terms make a passage. A record names its subject in so many from its start.
PASSAGE, OPENING = 40, 80
#: Further on, a term is half a subject once it is used so often in a text of so many terms.
USES_OF_A_SUBJECT, USUAL_TERMS = 2, 200

# What makes a hit an answer.
#: With more than this part of the best score, a hit is about as good.
CLOSE = 0.6
#: One passage of a record has this share. Common words meet by chance in a long one.
ALL, MOST = 0.95, 0.85
#: Or a long record, or a short one, is about this share, less a little for each term up to a
#: limit: the more words a question has, the more of them are the asker's own.
FOCUS, FOCUS_IF_SHORT, SHORT_RECORD = 0.85, 0.72, 3000
LESS_FOR_A_TERM, MOST_TERMS_COUNTED = 0.08, 7
#: A memory of fewer documents has not heard of most words, so half a question in a title does.
FEW, HALF, SCORE_OF_A_TITLE = 20, 0.5, 0.75
#: Any other text has this share, or half and as much weight as so many unique terms.
SHARE_OF_TALK, WEIGHT_OF_TALK = 0.7, 1.8
#: The share that is needed of a subject which was taken from the session's last messages.
SHARE_OF_GUESS = 0.3
#: A miss with this share may be the answer in other words, so "no match" would be rash.
NEAR_MISS = 0.6

# What is given at a prompt.
#: A question that does not look back gets a record with this share; this, for a single term.
SHARE_UNASKED, SHARE_OF_ONE_TERM = 0.35, 0.6
#: The share times the weight that an earlier turn needs: if it is asked for, or only alluded to.
TURN_ASKED_FOR, TURN_ALLUDED_TO = 0.35, 0.6
#: A prompt of so many characters says itself what it alludes to.
LONG_PROMPT = 300

# Search by meaning. These were set for MiniLM.
#: What the cosine adds to a score: of a record, and of talk, which is too loose for more.
COSINE_IN_RECORDS, COSINE_ELSEWHERE = 2.2, 1.2
#: How far above the usual cosine an answer is, with this much for each piece of other evidence.
NEAR_RECORD, NEAR_ELSEWHERE, FOR_EVIDENCE, MOST_EVIDENCE = 0.55, 0.68, 0.1, 5
#: The cosine from which two single words mean the same.
SAME_MEANING = 0.54

# What makes a sentence the proposal of an option that is settled.
#: What an everyday word of the option counts for, and one word of its record's subject.
EVERYDAY_IN_OPTION, SUBJECT_OF_OPTION = 0.3, 0.5
#: What the two share is this much of the option and of the sentence, and weighs so many words.
SHARE_OF_OPTION, SHARE_OF_SENTENCE, WEIGHT_OF_OPTION = 0.5, 0.25, 1.5
#: A term of so many letters has that weight by itself.
LONG_TERM = 8
