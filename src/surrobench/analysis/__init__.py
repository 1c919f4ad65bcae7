"""From results to answers: tests of significance, verdicts, the gate, sensitivity, reliability."""
