"""Embedding trsm_search in an application that already uses Whoosh: python demo/help_desk.py

The help articles are invented, and few: a real thesaurus needs some hundreds of documents.
"""

import tempfile

from whoosh import analysis, fields, index, qparser, query

import trsm_search

ARTICLES = [
    ("public", "Reset a forgotten password to login again"),
    ("public", "Login fails although the password is right"),
    ("public", "Change the password that you login with"),
    ("public", "The login page keeps reloading"),
    ("staff", "Login as a customer from the admin console"),
    ("public", "Download the invoice for a payment"),
    ("public", "A payment is missing from the invoice"),
    ("public", "Request a refund for a double payment"),
    ("public", "When the refund of a payment arrives"),
    ("public", "Track a parcel during delivery"),
    ("public", "The parcel was damaged in delivery"),
    ("public", "Change the delivery address of a parcel"),
]


def main(directory: str) -> None:
    # The application's index, as it was before.
    schema = fields.Schema(audience=fields.ID, body=fields.TEXT(analysis.StemmingAnalyzer(), stored=True))
    with index.create_in(directory, schema).writer() as writer:
        for audience, body in ARTICLES:
            writer.add_document(audience=audience, body=body)

    # Once, and again when the articles have changed a good deal.
    trsm_search.augment(index.open_dir(directory), learn_from=query.Term("audience", "public"))

    # The one line that changes: it was index.open_dir(directory).
    # Without expand=True, searches would give just Whoosh's documents, in a better order.
    ix = trsm_search.open_dir(directory, expand=True)
    with ix.writer() as writer:
        writer.add_document(audience="public", body="Login with a passkey")

    with ix.searcher() as searcher:
        q = qparser.QueryParser("body", ix.schema).parse("password")
        results = searcher.search(q, filter=query.Term("audience", "public"))
        print("Added words:", ", ".join(added.word for added in results.expansion))
        for hit in results:
            print("related" if hit.related else "match  ", hit["body"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
