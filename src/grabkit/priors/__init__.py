"""Learned priors. Nothing here is imported unless `Options.prior` asks for it."""
