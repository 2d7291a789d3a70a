from dshmem.cli import main

main()
