"""Pictures that appear in a notebook and in a script. Matplotlib is imported on first use."""
