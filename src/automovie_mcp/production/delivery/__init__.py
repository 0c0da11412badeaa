"""From reviewed shots to a film that anyone can verify."""
