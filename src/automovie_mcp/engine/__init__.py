"""What a production imports."""
