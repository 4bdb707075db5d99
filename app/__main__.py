from fauxward.cli import main

main()
