"""Cores and deltas in the records of ISO, INCITS and ANSI/NIST.

A function that takes a result describes its first print, or the one passed as `print`.
"""

from fpcore.standards.areas import to_incits, to_iso
from fpcore.standards.efs import to_efs
from fpcore.standards.templates import add_to_template
from fpcore.standards.transactions import add_to_transaction

__all__ = ["add_to_template", "add_to_transaction", "to_efs", "to_incits", "to_iso"]
