site_name: confest
site_description: Conservative probabilities from sparse counts
theme:
  name: material
  font: false # so that the site loads nothing from other hosts
  features:
    - content.code.copy
    - navigation.footer
    - navigation.tabs
    - navigation.top
    - search.highlight
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: { icon: material/weather-night, name: Switch to dark mode }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: { icon: material/weather-sunny, name: Switch to light mode }
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
hooks:
  - tools/changelog_page.py
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            heading_level: 3
            show_root_heading: true
            show_source: false
            members_order: source
nav:
  - Home: index.md
  - Tutorials:
      - tutorials/late-flights.md
      - tutorials/schools.md
      - tutorials/trial.md
  - Rates:
      - bounds.md
      - estimators.md
      - ranking.md
      - prior-model.md
      - false-discoveries.md
      - compare.md
      - experiments.md
      - draws.md
      - exposure.md
      - league-tables.md
      - ratings.md
      - sql.md
      - plots.md
      - report.md
      - scikit-learn.md
  - Rules:
      - rules.md
      - testing-rules.md
      - dask.md
  - Distributions:
      - maximum-likelihood-set.md
      - distributions.md
      - entropy.md
      - ngrams.md
      - arpa.md
      - trees.md
  - Command line:
      - command-line/index.md
      - command-line/bound.md
      - command-line/compare.md
      - command-line/experiment.md
      - command-line/rank.md
      - command-line/rules.md
      - command-line/ngram.md
      - input-files.md
  - Reference:
      - api.md
      - compiled-code.md
      - limits.md
      - formats.md
      - migrating.md
      - platforms.md
      - changelog.md
  - Benchmarks:
      - benchmarks/index.md
      - benchmarks/bounds.md
      - benchmarks/accuracy.md
      - benchmarks/ranking.md
      - benchmarks/places.md
      - benchmarks/fitted-priors.md
      - benchmarks/prior-model.md
      - benchmarks/sql.md
      - benchmarks/quality.md
      - benchmarks/false-discoveries.md
      - benchmarks/compare.md
      - benchmarks/experiments.md
      - benchmarks/draws.md
      - benchmarks/exposure.md
      - benchmarks/league-tables.md
      - benchmarks/ratings.md
      - benchmarks/paper.md
      - benchmarks/rules.md
      - benchmarks/held-out.md
      - benchmarks/start.md
      - benchmarks/distributions.md
      - benchmarks/entropy.md
      - benchmarks/ngrams.md
      - benchmarks/ngram-quality.md
      - benchmarks/arpa.md
      - benchmarks/documents.md
      - benchmarks/trees.md
      - benchmarks/encoders.md
  - Internals:
      - method.md
      - algorithms.md
      - architecture.md
      - contributing.md
