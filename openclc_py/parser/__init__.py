"""From a source file to its device code, as a typed tree, and its host code, as text."""

from openclc_py.dependencies import require_compiler

require_compiler()
