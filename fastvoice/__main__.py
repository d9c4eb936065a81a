from fastvoice.cli import main

main()
