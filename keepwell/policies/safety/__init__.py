"""What is redacted, labelled sensitive or held before anything is stored."""
