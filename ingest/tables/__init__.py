"""Tables of any kind: their rows, what their columns are taken for, and what their cells mean."""
