"""Several objectives at once, and the bridges between them and preferences (Weng 2016). All are maximised."""
