"""What a sample is, and where its bytes come from."""
