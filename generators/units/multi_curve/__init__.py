"""Full-width units for several moduli. They share registers, products and adders, and select constants."""
