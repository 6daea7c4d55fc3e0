"""One search: rewrite the query, match it, score the best matches by each signal, and blend."""
