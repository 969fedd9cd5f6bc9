"""`python -m idme_asp` is the `idme` command."""

import sys

from idme_asp.cli.main import main

sys.exit(main())
