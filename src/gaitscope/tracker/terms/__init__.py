"""The objective's terms, one a file.

An image term is compiled: `linearise(body, measurement, slack)` gives residuals that each depend on one ellipsoid.
A motion term serves NumPy and JAX: `add(equations, state, slack)` adds its part of the normal equations.
"""
