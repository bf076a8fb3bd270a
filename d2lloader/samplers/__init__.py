"""Plan: which indices form each batch? Nothing here touches the data."""
