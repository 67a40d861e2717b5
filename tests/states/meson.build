# Thread states, loops that are found from waits, and verdicts.
