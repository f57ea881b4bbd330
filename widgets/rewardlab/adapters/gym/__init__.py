"""Gymnasium and MO-Gymnasium environments, in and out."""
