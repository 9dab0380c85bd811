"""Web addresses within prose, as a pattern for `regex`. Punctuation after one is the sentence's."""

_PATH = r"[/?#](?:[!#-'*-;=?-~]|\([!#-'*-;=?-~]*+\)|\p{Latin})*"
ADDRESS = rf"\b(?:(?:https?|ftp)://|www\.)[\p{{Latin}}\d_.:@-]+(?:{_PATH})?(?<![.,;:!?'])"
