"""From token ids to token ids: docmt's own beam search under torch, or CTranslate2's."""
