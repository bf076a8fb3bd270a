"""Published datasets, and how their files are found, checked and downloaded."""
