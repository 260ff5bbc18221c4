"""Measurements that only models of format versions 1 and 2 need. They run only for those.

The stored trees were trained on exactly these numbers, so nothing here may change a result.
"""
