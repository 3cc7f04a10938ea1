from openclc_py.cli import main

main()
