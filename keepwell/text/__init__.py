"""Text as characters, words and sentences. Nothing here knows what a text means."""
