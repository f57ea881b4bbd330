"""Building the site, and copying the notebooks out for JupyterLab."""
