"""A model that copies its source, so that lost or misplaced text shows."""

from docmt import Translator
from docmt.engines.requests import Hypothesis


class EchoEngine:
    def __init__(self, layout, spoil):
        self.layout, self.spoil, self.requests, self.beams = layout, spoil, [], []

    def search(self, requests, beams, advance):
        self.requests += requests
        self.beams += [beams] * len(requests)
        return [self.spoil(request) or self._echo(request) for request in requests]

    def _echo(self, request):
        sentences = self.layout.split(request.source[1:-1])[-request.sentences :]
        return Hypothesis(self.layout.target(sentences)[2:-1], complete=True)


def echoing(checkpoints, context, spoil=lambda _: None, **options):
    """`spoil` may give a request another answer."""
    translator = Translator(checkpoints["nllb"], "en", "de", context=context, **options)
    translator._engine = EchoEngine(translator.layout, spoil)
    return translator
