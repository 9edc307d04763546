"""Who is trained on and who is tested, in the outer splits and in the folds inside them."""
