"""`project-profiles`: the usual shapes of funded projects, and the projects that have none of them."""
