from docmt.cli import main

main()
