"""Image files: decoding them, and the folders and masks that people keep them in."""
