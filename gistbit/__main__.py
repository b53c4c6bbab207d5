from gistbit.cli import main

main()
