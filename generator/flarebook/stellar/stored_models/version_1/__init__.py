"""The further features that models of format version 1 use, beside the paper's 108."""
