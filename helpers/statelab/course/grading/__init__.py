"""Predictions and exercises: how they are written, checked and shown."""
