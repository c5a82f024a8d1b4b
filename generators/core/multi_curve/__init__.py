"""One datapath for several curves, built from the datapath that each curve would have alone."""
