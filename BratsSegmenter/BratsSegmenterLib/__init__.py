"""The Slicer glue of both modules. `scene` and `logic` use MRML alone; `panels` and `widget` add Qt."""

import sys
from pathlib import Path

# An installed extension has bratskit beside its modules; a checkout has it one folder further up.
_CHECKOUT = Path(__file__).resolve().parents[2]
if (_CHECKOUT / "bratskit").is_dir() and str(_CHECKOUT) not in sys.path:
    sys.path.append(str(_CHECKOUT))
