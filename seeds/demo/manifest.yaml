name: demo
version: 1.0.0
title: Skillgraph demo
description: A small shop's support desk and engineering team, which between them use every layer of a grant.
dependencies:
  - name: ai-tools
