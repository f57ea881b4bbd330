"""The explorer kit: a function from control values to a figure and a sentence, live or recorded."""
