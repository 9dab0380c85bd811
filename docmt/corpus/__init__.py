"""From the files that users have to a tokenised dataset."""
