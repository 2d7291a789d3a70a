"""From a finished turn to live facts, candidates or a logged reason."""
