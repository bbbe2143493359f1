from keepwell.cli.main import main

main()
