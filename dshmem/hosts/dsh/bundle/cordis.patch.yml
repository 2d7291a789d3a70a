- insert:
    - id: dshmem
      name: ./index.mjs
      config: {}
