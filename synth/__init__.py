"""Main-loop schedules for GEMM kernels on AMD GPUs."""
