"""Who hears whom: generators, file readers and spectra."""
