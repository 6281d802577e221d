"""Clean, labelled prints, and where their labels come from."""
