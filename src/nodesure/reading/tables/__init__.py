"""Tables of edges and of nodes, from text, spreadsheets, Parquet and pandas."""
