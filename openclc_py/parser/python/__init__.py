"""Lowers `@oc.kernel` functions to OpenCL C."""
