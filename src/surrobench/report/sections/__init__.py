"""The parts of the report. Each follows the contract in `report.section`."""
