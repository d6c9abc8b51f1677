"""python3 reference.py IN.npy OUT.npy"""

import sys

import numpy as np

x = np.load(sys.argv[1]).astype(np.float64)
weights = np.exp(x - x.max(axis=1, keepdims=True))
np.save(sys.argv[2], (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32))
