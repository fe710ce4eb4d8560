"""The auditor's desk: the web app, and reports and dossiers with the same content."""
