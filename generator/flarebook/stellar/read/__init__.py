"""From light curves as people have them to `Curves`."""
