"""Every code that the compiler can raise. `catalog` gathers them and makes the reference page."""
