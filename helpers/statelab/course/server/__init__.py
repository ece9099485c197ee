"""JupyterLab, and the extensions that its server loads."""
