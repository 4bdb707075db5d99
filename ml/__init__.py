"""Methods, training and evaluation. Modules import torch only where they need it."""

import warnings

warnings.filterwarnings("ignore", r"Sparse (CSR tensor support|invariant checks)|`torch\.jit\.\w+` is deprecated")
warnings.filterwarnings("ignore", "The given NumPy array is not writable|lbfgs failed to converge")
