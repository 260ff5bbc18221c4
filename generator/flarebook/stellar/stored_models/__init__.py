"""Measurements that only models of format versions 1 and 2 need. They run only for those."""
