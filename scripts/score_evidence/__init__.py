"""Scores evidence on labelled public documents: SROIE's receipts and ZUGFeRD's invoices.

A stand-in for the model answers each document once with its labels, and once with wrong values.
Whether a text holds a value is judged here by plain patterns, apart from sandcastle. Each set is
split into the half that evidence was tuned on, which is every second file beginning with the
first, and the other half.

Run it as `python3 -m scripts.score_evidence`, with pypdf installed.
The exit status is 1 if a target is missed.
"""
