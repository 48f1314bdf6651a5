"""Operator cases beyond the shared corpus, with expected values from the installed LiteRT.

Each module of `groups` is one family: its `cases()` yields `builder.Case` objects. After changing one, run
`python -m tests.oracle.cases` from the project's root to rewrite tests/data/litert_cases.zip.
"""
