"""The model as it was published, and the rough sets of labelled topics."""
