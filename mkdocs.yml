# `flarebook build` adds the title, the navigation and the folders to this.
site_name: Flarebook
# No links to edit a page: most are computed.
edit_uri: ""
# Links to files, not folders, so that the site also opens from a disk.
use_directory_urls: false
theme:
  name: material
  # Material's web fonts load from another host.
  font: false
  favicon: assets/flare.svg
  logo: assets/flare.svg
  features:
    - content.code.copy
    - navigation.tabs
    - navigation.footer
    - toc.integrate
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: { icon: material/weather-night, name: Switch to the dark theme }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: { icon: material/weather-sunny, name: Switch to the light theme }
plugins:
  - search:
      # Punctuation ends a word, and common words are kept, so that a quoted phrase is found.
      separator: '[\s\-,:;!?=()\[\]"“”/]+|\.(?!\d)'
      pipeline: []
markdown_extensions:
  - admonition
  - attr_list
  - footnotes
  - md_in_html
  - tables
  - pymdownx.superfences
  - toc: { toc_depth: 2 }
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
extra:
  generator: false
extra_css:
  - assets/css/site.css
extra_javascript:
  - assets/js/switches.js
  - assets/js/figures.js
  - assets/js/tables.js
  - assets/js/terms.js
