"""What every file needs, whatever it holds: gzip, encodings, standard streams and the formats of rows."""
