"""A beam search that is slow and simple enough to be plainly right."""

import math

from docmt.engines.requests import Hypothesis


def simple_search(request, width, special, next_token_scores):
    """`next_token_scores(source, history)` gives log-probabilities."""
    stops = special.end, special.separator

    def continuations(tokens):
        scores = next_token_scores(request.source, request.prefix + tokens).tolist()
        allowed = {token: score for token, score in enumerate(scores) if token not in stops}
        sentence_start = max((at + 1 for at, token in enumerate(tokens) if token == special.separator), default=0)
        if set(tokens[sentence_start:]) - {special.space} or request.may_be_empty:
            stop = special.end if tokens.count(special.separator) == request.sentences - 1 else special.separator
            allowed[stop] = math.log(math.exp(scores[special.end]) + math.exp(scores[special.separator]))
        return allowed.items()

    beams, ended, best_has_ended, half = [(0.0, [])], [], False, min(max(width // 2, 2), width)
    for _ in range(request.max_tokens):
        grown = [(score + step, [*tokens, token]) for score, tokens in beams for token, step in continuations(tokens)]
        grown.sort(reverse=True)
        ended += [(score, tokens) for score, tokens in grown[:width] if tokens[-1] == special.end]
        beams = [(score, tokens) for score, tokens in grown if tokens[-1] != special.end][:width]
        best_has_ended |= grown[0][1][-1] == special.end
        if best_has_ended and len(ended) >= half:
            break
    ranked = [(score / len(tokens), tokens[:-1]) for score, tokens in sorted(ended, reverse=True)[:half]]
    return Hypothesis(max(ranked)[1], True) if ended else Hypothesis(beams[0][1], False)
