"""Background: the negative examples, on which the network must not commit."""
