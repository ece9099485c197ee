"""Record the graphs that a program runs by itself, on its own checkpointer."""
