"""The explorer kit: a function from control values to a figure and a sentence, live or recorded."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["drawing", "theme"])
