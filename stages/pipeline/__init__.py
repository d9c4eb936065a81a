"""What every stage's process is built on: its loop, its rings and the shared floor."""
