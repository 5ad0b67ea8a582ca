roles:
  # A git URL or a name in Galaxy goes here just as well.
  - name: motd
    src: vendor/motd-1.0.tar.gz
