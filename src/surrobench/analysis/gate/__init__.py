"""The regression gate: freeze a study's scores, run it afresh, and compare."""
