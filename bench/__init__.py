"""Times Deltaic beside its peers. Run it with `make bench`."""
