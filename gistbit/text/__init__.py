"""From strings to words, stems and their numbers."""
