"""From users' documents to a Whoosh index."""
