"""Writing a corpus in each format that docmt reads. A document maps each language to its segments."""

import csv
import json
from functools import partial
from html import escape


def rows_of(documents):
    for number, document in enumerate(documents):
        for texts in zip(*document.values(), strict=True):
            yield {"doc_id": f"d{number}", **dict(zip(document, texts, strict=True))}


def write_each_language(ending, head, body, foot, folder, documents):
    for code in documents[0]:
        bodies = "".join(body(number, document[code]) for number, document in enumerate(documents))
        (folder / f"corpus.{code}{ending}").write_text(head.format(code) + bodies + foot, "utf-8")


def lines(_, texts):
    return "".join(f"{text}\n" for text in texts) + "\n"


def talk(number, texts):
    return f"<url>u</url>\n<talkid>{number}</talkid>\n{lines(number, texts)[:-1]}"


def segs(texts):
    return "".join(f'<seg id="{row}">{escape(text, False)}</seg>\n' for row, text in enumerate(texts, start=1))


def doc(number, texts):
    return f'<doc docid="d{number}">\n{segs(texts)}</doc>\n'


def write_folders(folder, documents):
    for number, document in enumerate(documents):
        for code, texts in document.items():
            (folder / code).mkdir(exist_ok=True)
            (folder / code / f"{number}.txt").write_text(lines(number, texts)[:-1], "utf-8")


def write_table(ending, separator, folder, documents):
    with (folder / f"corpus.{ending}").open("w", encoding="utf-8", newline="") as stream:
        table = csv.DictWriter(stream, ["doc_id", *documents[0]], delimiter=separator)
        table.writeheader()
        table.writerows(rows_of(documents))


def write_jsonl(folder, records):
    (folder / "corpus.jsonl").write_text("".join(json.dumps(r, ensure_ascii=False) + "\n" for r in records), "utf-8")


def write_parquet(folder, documents):
    import pyarrow.parquet

    rows = [{"doc_id": row.pop("doc_id"), "translation": row} for row in rows_of(documents)]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "corpus.parquet")


def write_tmx(folder, documents):
    def unit(doc_id, **texts):
        variants = (f'<tuv xml:lang="{code}"><seg>{escape(text)}</seg></tuv>\n' for code, text in texts.items())
        return f'<tu><prop type="x-document">{doc_id}</prop>\n{"".join(variants)}</tu>\n'

    units = "".join(unit(**row) for row in rows_of(documents))
    (folder / "corpus.tmx").write_text(f'<tmx version="1.4"><header/><body>\n{units}</body></tmx>\n', "utf-8")


def write_wmt(folder, documents, role="ref"):
    def versions(document):
        for tag, (code, texts) in zip(("src", role), document.items(), strict=True):
            yield f'<{tag} lang="{code}"><p>\n{segs(texts)}</p></{tag}>\n'

    docs = (f'<doc id="d{number}">{"".join(versions(document))}</doc>\n' for number, document in enumerate(documents))
    (folder / "corpus.xml").write_text(f"<dataset>\n{''.join(docs)}</dataset>\n", "utf-8")


# Each takes a folder and the documents.
WRITERS = {
    "text": partial(write_each_language, "", "", lines, ""),
    "folders": write_folders,
    "tsv": partial(write_table, "tsv", "\t"),
    "csv": partial(write_table, "csv", ","),
    "jsonl": write_jsonl,
    "jsonl-rows": lambda folder, documents: write_jsonl(folder, rows_of(documents)),
    "parquet": write_parquet,
    "tmx": write_tmx,
    "iwslt": partial(write_each_language, ".xml", '<mteval><refset trglang="{}">\n', doc, "</refset></mteval>\n"),
    "tags": partial(write_each_language, "", "", talk, ""),
    "sgml": partial(write_each_language, ".sgm", '<refset trglang="{}">\n', doc, "</refset>\n"),
    "wmt": write_wmt,
}
