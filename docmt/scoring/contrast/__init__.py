"""Contrastive suites: does a model prefer the translation that fits the context to those that do not?"""
