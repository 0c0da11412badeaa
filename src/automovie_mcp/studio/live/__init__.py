"""The live studio: the page's server, round the same controller that runs headless."""
