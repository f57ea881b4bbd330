"""The book's explorers. Each takes a model, or the book's own by default, and returns an `Explorer`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
