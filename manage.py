#!/usr/bin/env python
from nbweb.command import main

if __name__ == "__main__":
    main()
