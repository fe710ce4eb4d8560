"""The review list that an audit office works through."""
