"""The forecast for the whole disk, one to three days ahead, and its scoreboard."""
