"""What the product does, a folder for each part. None knows of click, or how streams are stored."""
