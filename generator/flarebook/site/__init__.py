"""Results to pages, figures and downloads. Nothing here computes science."""
