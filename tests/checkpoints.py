"""A tiny random checkpoint of each family, in its published token layout."""

import json
import random

import sentencepiece
import torch
import transformers as hf
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES as M2M_CODES
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB_CODES

from tests.toy_task import toy_document

FAMILIES = ["m2m100", "nllb", "mbart50", "marian", "marian-pair", "t5", "flan-t5", "mt5"]
POSITIONS = 128


def build_checkpoint(family, folder):
    folder.mkdir(parents=True)
    torch.manual_seed(0)
    tokenizer, config = _t5(family, folder) if family.endswith("t5") else _bart(family, folder)
    model = hf.AutoModelForSeq2SeqLM.from_config(config)
    with torch.no_grad():
        # Fresh norms and biases are all alike, which would hide a mix-up between them.
        for weight in model.parameters():
            if weight.dim() == 1:
                weight += 0.1 * torch.randn_like(weight)
        if hasattr(model, "final_logits_bias"):
            model.final_logits_bias.normal_(std=0.3)
        if family.startswith("marian"):
            model.get_input_embeddings().weight[-1] = 0
    if family in ("flan-t5", "mt5"):
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight) * 0.3)
        model.config.tie_word_embeddings = False
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def load_original(folder):
    return hf.AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=torch.float32).eval()


def learn_pieces(path, **options):
    draw = random.Random(0)
    texts = [text for _ in range(50) for row in toy_document(draw) for text in row]
    texts.append("translate English to German French: Deutsch français < / > _ 0123456789 ,!? XDEL")
    with path.open("wb") as stream:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts), model_writer=stream, vocab_size=120, hard_vocab_limit=False,
            character_coverage=1.0, minloglevel=2, **options,
        )  # fmt: skip
    processor = sentencepiece.SentencePieceProcessor(model_file=str(path))
    return [processor.id_to_piece(index) for index in range(3, len(processor))]


def _listing(folder, pieces):
    (folder / "vocab.json").write_text(json.dumps({piece: index for index, piece in enumerate(pieces)}))
    return str(folder / "vocab.json")


def _bart(family, folder):
    spm = folder / ("source.spm" if family.startswith("marian") else "sentencepiece.bpe.model")
    pieces = learn_pieces(spm, model_type="bpe" if family == "nllb" else "unigram")
    shape = {"d_model": 32, "max_position_embeddings": POSITIONS, "scale_embedding": True, "init_std": 0.3}
    for stack, layers, heads in (("encoder", 2, 4), ("decoder", 3, 2)):
        shape |= {f"{stack}_layers": layers, f"{stack}_attention_heads": heads, f"{stack}_ffn_dim": 48}
    if family == "m2m100":
        listing = _listing(folder, ["<s>", "<pad>", "</s>", "<unk>", *pieces])
        tags = [f"__{code}__" for code in M2M_CODES["m2m100"]]
        tokenizer = hf.M2M100Tokenizer(listing, str(spm), extra_special_tokens=tags)
        return tokenizer, hf.M2M100Config(vocab_size=len(tokenizer) + 8, **shape)
    if family == "nllb":
        tokenizer = hf.NllbTokenizer.from_pretrained(folder, extra_special_tokens=NLLB_CODES)
        return tokenizer, hf.M2M100Config(vocab_size=len(tokenizer) + 2, **shape)
    if family == "mbart50":
        tokenizer = hf.MBart50Tokenizer.from_pretrained(folder, bos_token="<s>")
        return tokenizer, hf.MBartConfig(vocab_size=len(tokenizer), decoder_start_token_id=2, **shape)
    tags, pair = [">>deu<<", ">>fra<<", ">>eng<<"], {}
    if family == "marian-pair":
        tags, pair = [], {"source_lang": "en", "target_lang": "de"}
    listing = _listing(folder, ["</s>", "<unk>", *pieces, *tags, "<pad>"])
    tokenizer = hf.MarianTokenizer(str(spm), str(spm), listing, **pair)
    pad = tokenizer.pad_token_id
    ids = {"vocab_size": pad + 1, "pad_token_id": pad, "decoder_start_token_id": pad}
    return tokenizer, hf.MarianConfig(activation_function="swish", **ids, **shape)


def _t5(family, folder):
    learn_pieces(folder / "spiece.model", pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    tokenizer = hf.T5Tokenizer.from_pretrained(folder, extra_ids=4)
    shape = {"d_model": 32, "d_kv": 12, "num_heads": 3, "d_ff": 48, "num_layers": 2, "num_decoder_layers": 3}
    shape |= {"decoder_start_token_id": 0, "relative_attention_num_buckets": 8, "relative_attention_max_distance": 20}
    if family == "t5":
        return tokenizer, hf.T5Config(vocab_size=len(tokenizer) + 5, initializer_factor=2.0, **shape)
    kind = hf.MT5Config if family == "mt5" else hf.T5Config
    return tokenizer, kind(
        vocab_size=len(tokenizer), feed_forward_proj="gated-gelu", tie_word_embeddings=False, **shape
    )
