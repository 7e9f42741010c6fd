"""Run the command line as ``python -m confest``."""

from confest.cli import main

if __name__ == "__main__":
    main()
