"""The compiler codes that the engine reports. `production.codes` explains each."""

FAILED = "source-shot-failed"
UNKNOWN = "reference-unknown"
DUPLICATE = "id-duplicate"
RANGE = "value-out-of-range"
LIMIT = "limit-exceeded"
OUTSIDE = "file-outside-production"
MISSING = "file-missing"
UNDRAWABLE = "mesh-undrawable"
BAD_SET = "set-invalid"

# Faults, which do not stop a build.
CONFLICT = "action-conflict"
OUTSIDE_SHOT = "action-outside-shot"
JOINT_LIMIT = "joint-limit-exceeded"
REACH = "reach-out-of-range"
HURRIED = "walk-too-fast"
APPROXIMATED = "material-approximated"
