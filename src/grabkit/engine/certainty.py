def certainty_of_mask(scene, labels, models):
    return 0.5
