"""The tree for a target with no C compiler behind it, which needs all that a driver would settle.

clang is asked, by a node's position, for overloads, layouts, sizes and the values of literals.
"""
