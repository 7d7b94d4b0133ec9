"""Files that arenite reads and writes: models, goldens, settings and labelled data."""
