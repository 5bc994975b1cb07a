"""The autopilot on a cluster that has no files of ours."""
