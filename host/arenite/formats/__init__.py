"""Files that arenite reads and writes: models and golden cases."""
