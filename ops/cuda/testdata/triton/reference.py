"""The reference softmax of each row, in double precision: python3 reference.py IN.npy OUT.npy"""

import sys

import numpy as np

input_path, output_path = sys.argv[1:]
rows = np.load(input_path).astype(np.float64)
# Taking off each row's maximum keeps the exponentials from overflowing.
weights = np.exp(rows - rows.max(axis=1, keepdims=True))
softmax = weights / weights.sum(axis=1, keepdims=True)
np.save(output_path, softmax.astype(np.float32))
