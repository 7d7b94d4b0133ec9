import sys

from arenite.cli.main import main

sys.exit(main())
