"""Rebuilds the weights in `keepwell/weights` from `training/data`."""
