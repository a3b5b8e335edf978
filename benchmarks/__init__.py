"""grabkit beside OpenCV. Run one with `python -m benchmarks NAME --data FOLDER`.

Each module whose name has no leading underscore is a benchmark: it has a function `run`, whose
parameters are the flags, and prints Markdown tables.
"""
