"""Find a site's forms, and draft a source file for one."""
