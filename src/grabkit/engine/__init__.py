"""The algorithm: from a picture and a trimap to a mask, and from one mask to the next."""
