"""Learning the whole model from a source, and keeping it fitted to the documents that come and go."""
