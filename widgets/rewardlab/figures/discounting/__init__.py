"""The figures of Part II, on discounting."""
