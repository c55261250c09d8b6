"""The thinnest stand-in for the desktop application around real MRML (slicer-core) and real Qt (PySide6).

Each name here exists, with this signature, in Slicer 5.10. What is not here, the modules may not call.
"""
