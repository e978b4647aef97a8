"""From paths to jobs, and the jobs through overlapped reading, computing and writing."""
