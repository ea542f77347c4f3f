"""The agents' hook protocols: what each sends, and the answer that each understands."""
