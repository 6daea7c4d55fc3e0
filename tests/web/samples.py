from tests import support

MARKUP = "<script>document.title='run'</script><img src=x onerror=alert(1)> \"'><b>bold</b> {{ 7*7 }}"
ODD_ID = 'a/../b?n=0&c="<i>#%20'
MARKUP_DOCUMENTS = [
    {"id": ODD_ID, "title": f"zebra {MARKUP}", "body": f"{MARKUP} zebra kidney", "owner": MARKUP},
    {"id": "long", "title": "zebra " + "w" * 300, "body": "zebra " + "x" * 400 + " \ud800"},
]


def catalogue():
    """Some rows have no price, and a brand is written in two ways."""
    brands = ["Acme", "ACME", "Bolt & <Nut>", "Crux=1", "Acme"]
    return [
        {"id": doc["id"], "title": doc["title"], "text": doc["body"], "tags": [doc["topic"], doc["owner"]]}
        | {"Brand": brands[number % 5], "Year": doc["year"], "Unit price": (number * 37) % 211 if number % 9 else None}
        for number, doc in enumerate(support.documents())
    ]


def manual():
    """Markdown pages by file name. One section, far down the first, is about the zebra."""
    docs, pages = support.documents(), {}
    for number in range(6):
        sections = [f"## Part {place}\n\n{doc['body']}." for place, doc in enumerate(docs[number::6])]
        if not number:
            sections.insert(30, "## Feeding times\n\nThe zebra is fed at noon.")
        pages[f"page{number}.md"] = "\n\n".join([f"# Chapter {number}", *sections])
    return pages
