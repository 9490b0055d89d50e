from nbweb.command import main

main()
