"""The real dialogue, turn-taker, transcriber and floor, among scripted engines on a virtual clock."""
