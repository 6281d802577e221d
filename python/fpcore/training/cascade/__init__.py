"""Fits the classifier cascade on folders with masks, and compares its classifiers."""
