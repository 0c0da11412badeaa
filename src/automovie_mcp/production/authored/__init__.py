"""What the author wrote, read without running any of it: the cut, the prose and the modules."""
