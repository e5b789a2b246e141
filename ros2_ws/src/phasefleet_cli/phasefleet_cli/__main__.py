from phasefleet_cli.main import main

main()
