"""The measurements of docs/learning.md and docs/performance.md."""
