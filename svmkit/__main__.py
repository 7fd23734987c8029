from svmkit.cli.app import main

main()
