"""Everything a model reads: the block, change notices and tool results."""
