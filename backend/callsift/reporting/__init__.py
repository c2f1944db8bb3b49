"""The figures and pages of the HTML report."""
