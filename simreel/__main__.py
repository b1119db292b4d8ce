from simreel.cli import main

main()
