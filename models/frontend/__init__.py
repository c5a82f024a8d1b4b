"""The tracing DSL, which turns Python expressions over field elements into IR."""
