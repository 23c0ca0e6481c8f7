"""Compares what `sandcastle read` gives with what real renderers draw.

Each format has a module here, whose `judge` puts marker words into documents under random styles.
It renders every document twice, the second time with another word in each marker's place. A marker
is visible if that changes the pixels. docs/project/readers.md says how to run it.
"""
