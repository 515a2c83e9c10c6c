"""From the text of a group of pages to typed rows, changes and rejections."""
