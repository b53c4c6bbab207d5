"""From enriched texts to binary codes, and from a code to the cells where its neighbours are."""
