"""What runs inside a job, and the format of the pack that each stage leaves in the cache."""
