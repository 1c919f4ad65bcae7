"""Problems that others chose: COCO's suites, pymoo's, uqtestfuns' and the design literature's."""
