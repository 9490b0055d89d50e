"""Keywords: an open vocabulary, drawn from the text and from what a desk has used before."""
