"""How a trace becomes a table of plain JSON values, and back. `table.py` describes the form."""
