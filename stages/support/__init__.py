"""Settings, errors and other plumbing that the stages and the supervisor share."""
