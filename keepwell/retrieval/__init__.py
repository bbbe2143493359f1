"""Pure search stages: terms, passages, fusion and packing."""
