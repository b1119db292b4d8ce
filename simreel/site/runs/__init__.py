"""Running a site's models, and checking that the runs repeat and agree."""
