"""Which words tolerate each other: learning the relation, editing it, and showing it in words."""
