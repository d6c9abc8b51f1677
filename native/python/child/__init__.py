"""The runner's side of a Python interpreter. It needs only the standard library, of Python 3.10 or later.

main.py lists the requests that a worker may send.
"""
