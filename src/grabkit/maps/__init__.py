"""Operations on 2-D maps: resampling, smoothing, distances, connected parts and drawing."""
