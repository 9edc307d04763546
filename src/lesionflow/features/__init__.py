"""From raw features to ranked columns. Everything here is fitted on training rows alone."""
