"""The adapter: a Whoosh index as a source, Whoosh queries as clauses, and rankings as Whoosh results."""
