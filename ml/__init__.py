"""Methods, training and evaluation. Modules import torch only where they need it."""

import os
import warnings

# Beside a busy Neo4j, OpenMP's threads would spend their turns spinning for each other, many times slower.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
os.environ.setdefault("KMP_BLOCKTIME", "0")
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or ONNX Runtime would report its use to its makers
warnings.filterwarnings("ignore", r"Sparse (CSR tensor support|invariant checks)|`torch\.jit\.\w+` is deprecated")
warnings.filterwarnings("ignore", "The given NumPy array is not writable|lbfgs failed to converge")
