from medphrase.cli.main import main

main()
