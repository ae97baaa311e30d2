# The part of the indexer that is the same for every server. The compose files extend it.
services:
  indexer:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command: [index, /medline]
    init: true # Python as process 1 would ignore the signal to stop
    volumes:
      - library:/library
      - type: bind
        source: ${MEDLINE_FOLDER:?set it to the absolute path of a folder of MEDLINE files}
        target: /medline
        read_only: true
        bind:
          create_host_path: false # a mistyped path is an error, not an empty folder
