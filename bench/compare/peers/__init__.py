"""The search stacks that Rankloop is compared with, one a file, and the models that they run."""
