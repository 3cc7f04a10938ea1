"""CUDA as a front end: libclang's tree, with templates and overloads resolved, becomes OpenCL C."""
