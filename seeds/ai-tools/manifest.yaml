name: ai-tools
version: 1.0.0
description: The function by which agents load their skills.
