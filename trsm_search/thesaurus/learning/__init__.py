"""Learning the relation: topics from shared passages, and substitutes from company, spelling and definitions."""
