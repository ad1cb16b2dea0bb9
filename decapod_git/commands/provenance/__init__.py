"""Where the trunk's commits and lines came from: `proof audit` and `why`."""
