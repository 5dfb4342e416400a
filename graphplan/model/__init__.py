"""The nouns, their options and their errors."""
