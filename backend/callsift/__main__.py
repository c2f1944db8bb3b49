from callsift.cli.main import main

main()
