"""What the product does, a folder for each part. None of it knows of click, or of how streams are stored."""
