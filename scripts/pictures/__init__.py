"""A module for each picture, with suits(rows) and draw(rows), and what they share."""
