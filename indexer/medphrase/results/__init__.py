"""What the API returns. The command line serialises the same objects."""
