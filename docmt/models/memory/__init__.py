"""Attention to a frozen memory of the document, after Maruf, Martins and Haffari (2019).

Shapes: T query tokens, Q of them in a block; S sentences in the memory, of W words in all; d width,
H heads, D head width. A "word" is one of the model's tokens.
"""
