"""Running kernels and golden cases on a target, and reporting what happened."""
