"""A run as plain data. It imports nothing else of statelab's, and none of LangGraph's internals."""
