"""ROOT's TTreeFormula language: text is parsed, bound to a tree's names, then evaluated."""
