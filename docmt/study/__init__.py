"""Training, translating and scoring variants side by side. Each step runs as the command that a user would type."""
