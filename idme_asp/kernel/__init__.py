"""The trusted core: it checks each proposed step and builds its formula.

Searches only propose, so a fault in one can lose an answer but never give a wrong one. Every rule is a
function `(setting, premises, *arguments) -> Step | None`, and None means that the step is not valid.
"""
