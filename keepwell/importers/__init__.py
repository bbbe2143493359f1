"""Readers that turn other tools' files into records. They store nothing."""
