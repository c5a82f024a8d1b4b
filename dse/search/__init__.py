"""The model-guided search behind `dse explore`."""
