"""Files, folders and archives: decoding, format detection and tailing."""
