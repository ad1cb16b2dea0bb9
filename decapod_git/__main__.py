from decapod_git.frontends.cli import main

main()
