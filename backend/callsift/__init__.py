"""From one example of an animal call to a recogniser, live in Label Studio.

Start with `Workspace`, which has a method for each command.
"""

import lazy_loader

__version__ = "0.1.0"

# The names are listed in `__init__.pyi`. Importing them all would make `callsift --help` slow.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
