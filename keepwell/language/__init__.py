"""What a text means. Nothing here loads a model or touches the store."""
