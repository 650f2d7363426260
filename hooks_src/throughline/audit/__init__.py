"""Finding what is wrong with the set-up and the memory."""
