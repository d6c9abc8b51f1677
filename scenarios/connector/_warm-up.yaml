description: With `warm`, sends an earlier request, so that the instances know each other, and empties decode's blocks.
steps:
  - if: warm
    steps:
      - include: {file: _exact.yaml, with: {from: from, to: to}}
      - include: {file: _reuse.yaml, with: {side: to, model: 7}}
