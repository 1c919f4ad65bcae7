"""Worker processes and programs, and the one way to end a process tree."""
