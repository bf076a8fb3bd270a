"""Tables as people save them: CSV files from spreadsheets, and DataFrames."""
