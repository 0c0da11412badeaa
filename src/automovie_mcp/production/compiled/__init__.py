"""What a compile stores, and how to tell that it still holds. Read it through `Store`."""
