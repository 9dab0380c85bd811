"""The full-width punctuation of Chinese and Japanese, which pretrained vocabularies fold into ASCII's."""

import regex

_WIDE = r"[\p{Han}\p{Hiragana}\p{Katakana}ー」』》）]"
_BRACKETS = regex.compile(rf"(?:(?<={_WIDE}) ?\(|\((?=[^()]*{_WIDE}))[^()]*+\) ?")
_MARKS = regex.compile(rf"(?<={_WIDE}[”’]?)[,:;?!]++ ?|[,:;?!]++ ?(?=[“‘「『《（]?{_WIDE})|(?<={_WIDE}.*)[?!]++$")
_FULL_WIDTH = {ord(mark): ord(mark) + 0xFEE0 for mark in ",:;?!"}


def widened(text: str) -> str:
    """Marks within Latin text and numbers stay as they are."""
    if text.isascii():
        return text
    text = _BRACKETS.sub(lambda pair: f"（{pair[0].strip()[1:-1]}）", text)
    return _MARKS.sub(lambda marks: marks[0].rstrip().translate(_FULL_WIDTH), text)
