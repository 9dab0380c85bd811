import pytest
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES as M2M_CODES
from transformers.models.mbart50.tokenization_mbart50 import FAIRSEQ_LANGUAGE_CODES as MBART_CODES
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB_CODES

from docmt.errors import UserError
from docmt.languages import find_language, parse_language


@pytest.mark.parametrize(
    ("language", "spellings"),
    [
        ("de", "de DE deu ger de_DE de-AT deu_Latn German german Deutsch"),
        ("zh", "zh zho zho-CN zh_CN zho_Hans cmn Chinese"),
        ("zh-Hant", "zh-TW zho_Hant"),
        ("ar", "ar arb arb_Arab ar_AR"),
        ("ko", "ko_KR kor_Hang"),
        ("en", "en_XX eng english"),
    ],
)
def test_spellings(language, spellings):
    assert {parse_language(spelling) for spelling in spellings.split()} == {language}


@pytest.mark.parametrize("spelling", ["", "q", "Germn", "zz", "German talks", "de--DE", "../de"])
def test_what_is_no_language(spelling):
    with pytest.raises(UserError, match="is not a language"):
        parse_language(spelling)


@pytest.mark.parametrize("codes", [M2M_CODES["m2m100"], NLLB_CODES, MBART_CODES])
def test_every_published_code_is_a_language_of_its_own(codes):
    languages = {find_language(code) for code in codes} - {None}
    assert len(languages) == len(codes)
    assert all(find_language(language) == language for language in languages)
