"""The smallest PDF that has a title, text and links."""


def one_page_pdf(title: str, lines: list[str], urls: list[str]) -> bytes:
    """The text must be ASCII, with no brackets or backslashes."""
    shown = "".join(f"({line}) '\n" for line in (title, "", *lines, "", *urls))
    text = f"BT /F 9 Tf 16 TL 40 800 Td\n{shown}ET"
    first = 800 - 16 * (len(lines) + 4)
    links = " ".join(
        f"<</Subtype/Link/Rect[40 {y - 3} 240 {y + 10}]/Border[0 0 0]/A<</S/URI/URI({url})>>>>"
        for y, url in zip(range(first, 0, -16), urls, strict=False)
    )
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Annots[{links}]"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        f"<</Length {len(text)}>>\nstream\n{text}\nendstream",
        f"<</Title({title})>>",
    ]
    body, index = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<</Size {size}/Root 1 0 R/Info 5 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{index}{trailer}".encode("ascii")
