"""From a graph to a program: check, prepare, plan, emit."""
