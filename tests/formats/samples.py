"""The same two documents in every format."""

import json
from html import escape

from docmt.formats import READERS

DOCUMENTS = [["Grüß dich.", "A & B <c>"], ["Zwei\u2028Zeilen\x85hier"]]
SAMPLES = {
    "text": "Grüß dich.\nA & B <c>\n\nZwei\u2028Zeilen\x85hier\n",
    "jsonl": "".join(
        json.dumps({"id": f"t{n}", "de": d, "year": 9}, ensure_ascii=False) + "\n" for n, d in enumerate(DOCUMENTS)
    ),
    "xml": '<?xml version="1.0" encoding="UTF-8"?>\n<mteval><srcset srclang="german">\n'
    '<doc docid="t0"><title>Titel</title><seg id="1">Grüß dich.</seg>\n<seg id="2">A &amp; B &lt;c></seg></doc>\n'
    '<doc docid="t1"><seg id="1">Zwei\u2028Zeilen\x85hier</seg></doc></srcset></mteval>\n',
    "wmt.xml": '<dataset><collection><doc id="t0" domain="news"><src lang="de"><p><seg>Grüß dich.</seg></p>\n'
    '<p><seg>A &amp; B &lt;c></seg></p></src></doc>\n<doc id="t1"><src lang="de"><seg>Zwei\u2028Zeilen\x85hier</seg>'
    "</src></doc></collection></dataset>\n",
    "sgm": '<srcset setid="x" srclang="any">\n<DOC docid="t0"><hl>\n<seg id="1">Grüß dich.</seg></hl>\n'
    '<seg id=2>A & B <c></seg>\n</DOC>\n<doc docid=t1><seg id="1">Zwei\u2028Zeilen\x85hier</seg></doc></srcset>\n',
    "tags": "<url>a</url>\n<talkid>t0</talkid>\nGrüß dich.\nA & B <c>\n<reviewer></reviewer>\n"
    "<url>b</url>\n<talkid>t1</talkid>\nZwei\u2028Zeilen\x85hier\n",
    "tsv": "doc_id\tde\nt0\tGrüß dich.\nt0\tA & B <c>\nt1\tZwei\u2028Zeilen\x85hier\n",
    "csv": 'German,Document\n"Grüß dich.",t0\nZwei\u2028Zeilen\x85hier,t1\nA & B <c>,t0\n',
    "rows.jsonl": "".join(
        json.dumps({"doc": f"t{n}", "translation": {"de": text}}) + "\n" for n, d in enumerate(DOCUMENTS) for text in d
    ),
    "tmx": '<?xml version="1.0"?>\n<tmx><header/><body>\n'
    + "".join(
        f'<tu><prop type="x-document">t{n}</prop><tuv xml:lang="de-AT"><seg>{escape(text)}</seg></tuv></tu>\n'
        for n, document in enumerate(DOCUMENTS)
        for text in document
    )
    + "</body></tmx>\n",
}


def read(kind, data):
    return READERS[{"sgm": "sgml"}.get(kind, kind.rpartition(".")[2])]("f", data)


def segments(file, language="de"):
    return [document.segments for document in file.documents(language)]
