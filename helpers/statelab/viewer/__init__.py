"""Look through a trace in a browser, with or without a kernel. Python decides and draws. The browser only shows."""
