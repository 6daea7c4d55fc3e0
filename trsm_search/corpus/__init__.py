"""The documents: what a search engine gives us, and the arrays that we keep of it."""
