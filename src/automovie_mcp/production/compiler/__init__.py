"""From a production's source to checked, stored data. `run.compile_production` is the way in."""
