//! Turns PDF, Office, HTML, EPUB and CSV files into Markdown.
