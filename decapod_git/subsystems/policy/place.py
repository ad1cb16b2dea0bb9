"""Where the policy is kept. A call that needs only the trunk's tips does not import the model."""

POLICY_FILE = ".decapod/config.toml"
