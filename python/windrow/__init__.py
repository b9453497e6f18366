"""Fast image compute on any GPU."""
