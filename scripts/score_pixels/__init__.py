"""Scores the pixel check (promise D3) on forged invoices, and on the amounts of real PDFs.

Run it as `python3 -m scripts.score_pixels`, with OCR installed.
The exit status is 1 if a target is missed.
"""
