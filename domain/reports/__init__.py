"""Read-only views of an evaluation: explanations, briefs, plans, reports and problems."""
