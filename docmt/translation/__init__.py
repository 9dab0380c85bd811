"""From documents to windows, through the search, and back to text."""
