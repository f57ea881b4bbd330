"""Pictures and wording that several parts of the book use."""
