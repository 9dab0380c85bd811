"""`docmt prepare`"""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from docmt.choices import DEFAULT_MAX_RATIO, DEFAULT_MAX_TOKENS
from docmt.errors import UserError


def prepare(
    out: Annotated[Path, Option(metavar="DATA", help="The dataset folder to write.")],
    src: Annotated[str, Option(metavar="LANG", help="Source language: de, deu, de_DE, deu_Latn or German.")],
    tgt: Annotated[str, Option(metavar="LANG", help="Target language.")],
    train: Annotated[list[str], Option(metavar="PATTERN", help="Training files. Repeatable.")],
    aux: Annotated[
        list[str] | None, Option(metavar="LANG", help="A third language that helps in training. Repeatable.")
    ] = None,
    dev: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Validation files. Without them, documents are held out.")
    ] = None,
    test: Annotated[
        list[str] | None, Option(metavar="[NAME=]PATTERN", help="Test files, kept out of training. Each NAME is a set.")
    ] = None,
    model: Annotated[
        str,
        Option(
            "--model",
            metavar="MODEL",
            help="The model to adapt: a hub name, a folder, a RUN, deltalm:SOURCE, scratch:base or scratch:tiny.",
        ),
    ] = "facebook/m2m100_418M",
    seed: Annotated[int, Option(metavar="N", help="Chooses the held-out documents.")] = 1,
    docs: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            rich_help_panel="Document boundaries",
            help="For plain training text: a document id per line, or start offsets.",
        ),
    ] = None,
    dev_docs: Annotated[Path | None, Option(metavar="FILE", help="The same for --dev.")] = None,
    test_docs: Annotated[list[str] | None, Option(metavar="[NAME=]FILE", help="The same for a test set.")] = None,
    doc_id: Annotated[
        str | None,
        Option(
            metavar="FIELD[:REGEX]",
            help="The column, key or TMX attribute, or part of it, that names the document, as in 'tuid:[^:]+'.",
        ),
    ] = None,
    synthesize: Annotated[
        bool,
        Option(
            "--synthesize",
            rich_help_panel="Synthetic auxiliaries",
            help="Translate the training target into each auxiliary where that is missing.",
        ),
    ] = False,
    synthesis_model: Annotated[
        str | None, Option(metavar="MODEL", help="Synthesize with this model. [default: that of --model]")
    ] = None,
    min_sentences: Annotated[
        int,
        Option(
            metavar="N",
            min=1,
            rich_help_panel="Filters, on the training data only",
            help="Drop shorter training documents.",
        ),
    ] = 1,
    max_sentences: Annotated[int | None, Option(metavar="N", min=1, help="Drop longer training documents.")] = None,
    max_words: Annotated[int | None, Option(metavar="N", min=1, help="Drop sentences with more words.")] = None,
    max_tokens: Annotated[
        int, Option(metavar="N", min=1, help="Drop sentences with more tokens.")
    ] = DEFAULT_MAX_TOKENS,
    max_ratio: Annotated[
        float, Option(metavar="X", min=1, help="Drop pairs whose lengths differ by a larger factor.")
    ] = DEFAULT_MAX_RATIO,
    drop_whole_documents: Annotated[
        bool, Option("--drop-whole-documents", help="A bad sentence drops its document, not only itself.")
    ] = False,
    keep_duplicates: Annotated[bool, Option("--keep-duplicates", help="Keep copies of a document.")] = False,
    keep_boilerplate: Annotated[
        bool, Option("--keep-boilerplate", help="Keep text that many documents start or end with.")
    ] = False,
) -> None:
    """Turn parallel documents into a dataset for a model.

    A PATTERN is a file, a folder or a quoted glob: plain text, TSV, CSV, JSONL, Parquet, TMX, or IWSLT's or
    WMT's formats, also as .gz. A file's language comes from its markup, its name (talks.de) or its folder;
    de=PATTERN states it.
    """
    from docmt.cli.summary import print_summary
    from docmt.corpus.filters import Filters
    from docmt.corpus.gathering import Languages, SplitFiles
    from docmt.corpus.patterns import by_test_set
    from docmt.corpus.prepare import prepare
    from docmt.formats.fields import Regions
    from docmt.languages import parse_language
    from docmt.progress import log

    languages = Languages(parse_language(src), parse_language(tgt), [*map(parse_language, aux or [])])
    regions = Regions.named_in(src, tgt, *aux or [])
    files = {"train": SplitFiles(train, docs, doc_id, regions), "dev": SplitFiles(dev or [], dev_docs, doc_id, regions)}
    listings = {name: Path(given[-1]) for name, given in by_test_set(test_docs or [], languages.all).items()}
    for name, patterns in by_test_set(test or [], languages.all).items():
        files[name] = SplitFiles(patterns, listings.pop(name, None), doc_id, regions)
    if listings:
        raise UserError(
            f'--test-docs is for a test set "{min(listings)}", and there is none. Give both the same NAME=.'
        )
    filters = Filters(
        min_sentences=min_sentences,
        max_sentences=max_sentences,
        max_words=max_words,
        max_tokens=max_tokens,
        max_ratio=max_ratio,
        keep_duplicates=keep_duplicates,
        keep_boilerplate=keep_boilerplate,
        drop_whole_documents=drop_whole_documents,
    )
    synthesis_model = synthesis_model or (model if synthesize else None)
    print_summary(prepare(out, files, languages, model, seed, filters=filters, synthesis_model=synthesis_model))
    log.info("Next: docmt train %s --out RUN", shlex.quote(str(out)))
