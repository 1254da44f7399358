"""One table, as people and their programs save it."""

import csv
import gzip
import io
import unicodedata

import openpyxl


def as_csv(rows, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def as_xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def _markdown(rows):
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


SPELLINGS = {
    "clean": as_csv,
    "semicolons": lambda rows: as_csv(rows, ";"),
    "tabs": lambda rows: as_csv(rows, "\t"),
    "quoted": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL),
    "crlf": lambda rows: as_csv(rows, lineterminator="\r\n"),
    "cr": lambda rows: as_csv(rows, lineterminator="\r"),
    "bom": lambda rows: as_csv(rows, ";", quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "windows-1252": lambda rows: as_csv(rows, ";").encode("cp1252"),
    "utf-16": lambda rows: as_csv(rows, "\t", lineterminator="\r\n").encode("utf-16"),
    "separate accents": lambda rows: unicodedata.normalize("NFD", as_csv(rows)),
    "gzip": lambda rows: gzip.compress(as_csv(rows).encode()),
    "excel hint": lambda rows: "sep=;\n" + as_csv(rows, ";"),
    "title": lambda rows: "Our sites, by theme\n\n" + as_csv(rows),
    "source line": lambda rows: as_csv([["Source:", "https://data.example/set"], [], *rows]),
    "empty rows": lambda rows: as_csv([rows[0], [], rows[1], ["", ""], ["  "], *rows[2:], []]),
    "stray spaces": lambda rows: as_csv([[f" {cell} " for cell in row] for row in rows]),
    "other case": lambda rows: as_csv([[name.swapcase() for name in rows[0]], *rows[1:]]),
    "reversed": lambda rows: as_csv([row[::-1] for row in rows]),
    "empty columns": lambda rows: as_csv([["", *row, ""] for row in rows]),
    "markdown": _markdown,
    "xlsx": lambda rows: as_xlsx(Notes=[["Read me"]], Data=[["Title"], [], *rows]),
}


def spelled(folder, spelling, rows):
    data = SPELLINGS[spelling](rows)
    path = folder / ("table.xlsx" if spelling == "xlsx" else "table.csv")
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path
